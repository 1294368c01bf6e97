import { points } from "../format.js";

/** @param {string[]} names */
export function listed(names) {
  return new Intl.ListFormat("en-GB").format(names);
}

/** @param {Api.Double} [amount] */
export function inPoints(amount) {
  return `${points(amount)} ${amount === 1 ? "point" : "points"}`;
}

/**
 * Says which lists a change of points passes by, if any.
 * @param {string[]} [boards]
 */
export function passedBy(boards = []) {
  const where = listed(boards);
  return where && `The period is closed on ${where}, so it counts there only after a recompute.`;
}
