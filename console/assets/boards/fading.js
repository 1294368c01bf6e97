import { duration, number } from "../format.js";

const LEAST = 0.001;

/**
 * A score that fades. Once it is too small to read, it is given as a bound.
 * @param {Api.Double | undefined} score
 * @param {Api.Double | undefined} unfaded It has the sign, if the score has faded to exactly 0.
 * @param {(value?: Api.Double) => string} [format]
 */
export function faded(score, unfaded, format = number) {
  if (!unfaded || Math.abs(Number(score ?? 0)) >= LEAST) return format(score);
  return Number(unfaded) > 0 ? `< ${LEAST}` : `> −${LEAST}`;
}

/**
 * A topic's score on a hot list.
 * @param {{ score?: Api.Double, decay?: Api.DecayJson }} entry
 */
export function topicScore({ score, decay }) {
  return faded(score, decay && (score || decay.undecayedScore));
}

/** @param {Api.Double} [length] */
export function hours(length = 0) {
  const count = Number(length);
  // `duration` rounds down, which would misstate a half-life of 6.9 hours.
  return count >= 1 && count < 48 ? `${Number(count.toFixed(1))} h` : duration(count * 3600);
}

/**
 * What tells topics apart when their scores have faded away.
 * @param {Api.DecayJson} decay
 */
export function fadedFrom({ undecayedScore, ageHours }) {
  return `${number(undecayedScore)} before fading, ${hours(ageHours)} old`;
}
