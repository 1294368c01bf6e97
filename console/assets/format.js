// Each takes a missing number as 0, as the API's JSON means it.

const LOCALE = "en-GB";

/** @type {[string, number][]} */
const UNITS = [
  ["y", 31_536_000],
  ["d", 86_400],
  ["h", 3600],
  ["min", 60],
];

export function count(value = 0) {
  return value.toLocaleString(LOCALE);
}

/**
 * @param {number | undefined} value
 * @param {string} one
 */
export function plural(value, one, many = `${one}s`) {
  return `${count(value)} ${value === 1 ? one : many}`;
}

/**
 * A score or a mean, which may be of any size.
 * @param {Api.Double} value
 */
export function number(value = 0) {
  if (typeof value === "string" || !Number.isFinite(value)) return "not finite";
  const size = Math.abs(value);
  if (size >= 1e12 || (size > 0 && size < 1e-4)) return value.toExponential(2);
  const digits = size >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 };
  return value.toLocaleString(LOCALE, digits).replace("-", "−");
}

/**
 * In full, where `number` would round.
 * @param {Api.Double} value
 */
export function points(value = 0, decimals = 3) {
  return value.toLocaleString(LOCALE, { maximumFractionDigits: decimals }).replace("-", "−");
}

/** @param {Api.Double} share */
export function percent(share = 0) {
  return share.toLocaleString(LOCALE, { style: "percent", maximumFractionDigits: 1 });
}

/** @param {Api.Double} share */
export function signedPercent(share = 0) {
  return share
    .toLocaleString(LOCALE, {
      style: "percent",
      maximumFractionDigits: 1,
      signDisplay: "exceptZero",
    })
    .replace("-", "−");
}

/** @param {Api.Double} length */
export function duration(length = 0) {
  const seconds = Number(length);
  const unit = UNITS.find(([, size]) => seconds >= size);
  if (unit) return `${Math.floor(seconds / unit[1])} ${unit[0]}`;
  return `${Number(seconds.toFixed(seconds < 10 ? 1 : 0))} s`;
}

/** @param {string} time */
export function ago(time) {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  return seconds < 60 ? "just now" : `${duration(seconds)} ago`;
}

/** @param {string | number} time */
export function moment(time) {
  return new Date(time).toLocaleString(LOCALE, { dateStyle: "medium", timeStyle: "short" });
}

/**
 * A time on an axis, with as much detail as tells it from its neighbours.
 * @param {number} time
 * @param {number} span The axis's length, in milliseconds.
 */
export function tick(time, span) {
  const hours = span / 3_600_000;
  return new Date(time).toLocaleString(LOCALE, {
    ...(hours > 20 && { day: "numeric", month: "short" }),
    ...(hours < 720 && { hour: "2-digit", minute: "2-digit" }),
    ...(hours < 0.2 && { second: "2-digit" }),
  });
}

/** "dwell_seconds_per_user" is "Dwell seconds". */
export function metricName(metric = "") {
  const words = metric.replace(/_per_user$/, "").replaceAll("_", " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}
