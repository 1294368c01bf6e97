// What a decision will do, from what the server says of each action.

import { count } from "../format.js";
import { inPoints, listed, passedBy } from "./words.js";

/** @type {Record<string, string>} */
const LIFTED = {
  REASON_SHARED_DEVICE: "the hold",
  REASON_NETWORK_BURST: "the hold",
  REASON_STILL_HELD: "the hold",
  REASON_LOW_QUALITY: "the judgement of low quality",
  REASON_RING: "any ring's discount",
};

/** @param {Api.ReviewDetailsJson[]} reviews */
export function acceptEffects(reviews) {
  const payments = reviews.flatMap(({ pays = [] }) => pays);
  if (!payments.length) return "No points are earned as things stand, so this pays none.";
  const lifted = tally(reviews, ({ lifts = [] }) => lifts.flatMap((one) => LIFTED[one] ?? []));
  const unpaid = reviews.filter(({ pays }) => !pays).length;
  const sum = payments.reduce((sum, { points }) => sum + Number(points), 0);
  const earnings =
    reviews.length > 1
      ? `They then earn ${inPoints(sum)} in all`
      : `It then earns ${listed(payments.map((one) => `${inPoints(one.points)} for ${one.userId}`))}`;
  return sentences(
    lifted.length > 0 && `This lifts ${listed(lifted)}.`,
    `${earnings}, less whatever passes a cap.`,
    reviews.some(({ keepsRingDiscount }) => keepsRingDiscount) &&
      "Lifting a hold leaves any ring's discount in place.",
    unpaid > 0 && `Nothing is earned by ${count(unpaid)} of them, as things stand.`,
    passedBy(closedBoards(reviews)),
  );
}

/** @param {Api.ReviewDetailsJson[]} reviews */
export function denyEffects(reviews) {
  return reviews.some(({ decision }) => decision === "DECISION_ACCEPT")
    ? sentences("This takes back whatever accepting paid.", passedBy(closedBoards(reviews)))
    : "Points that are held or discounted stay unpaid.";
}

/**
 * Each phrase that the reviews give, with how many give it unless all do.
 * @param {Api.ReviewDetailsJson[]} reviews
 * @param {(review: Api.ReviewDetailsJson) => string[]} phrasesOf
 */
function tally(reviews, phrasesOf) {
  const each = reviews.map(phrasesOf);
  return [...new Set(each.flat())].map((phrase) => {
    const size = each.filter((phrases) => phrases.includes(phrase)).length;
    return size === reviews.length ? phrase : `${phrase} on ${count(size)}`;
  });
}

/** @param {Api.ReviewDetailsJson[]} reviews */
function closedBoards(reviews) {
  return [...new Set(reviews.flatMap((review) => review.closedBoards ?? []))];
}

/** @param {...(string | false)} parts */
function sentences(...parts) {
  return parts.filter(Boolean).join(" ");
}
