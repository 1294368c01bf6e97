// How one arm compares with the control. The server decides that, by the rule behind its verdict.

import { percent, signedPercent } from "../format.js";
import { badge } from "../ui/notice.js";

/** @param {Api.MetricReportJson} [metric] */
export function findingBadge({ finding } = {}) {
  if (finding === "FINDING_BETTER") return badge("good", "Better");
  if (finding === "FINDING_WORSE") return badge("bad", "Worse");
  return badge("plain", finding ? "Unclear" : "Not judged");
}

/**
 * Left out unless the arms were judged, since it could then seem to contradict the verdict.
 * @param {Api.MetricReportJson} [metric]
 */
export function liftInterval({ finding, hasLift, liftLow, liftHigh } = {}) {
  return finding && hasLift ? `${liftText(liftLow)} to ${liftText(liftHigh)}` : undefined;
}

/** @param {Api.Double} lift */
export function liftText(lift = 0) {
  return close(Number(lift), 0, "exceptZero") ?? signedPercent(lift);
}

/** @param {Api.Double} share */
export function shareText(share = 0) {
  return close(Number(share), 0.5, "auto") ?? percent(share);
}

/**
 * With more decimals, if rounding would hide on which side of the level the value lies.
 * @param {number} value
 * @param {number} level
 * @param {"auto" | "exceptZero"} signDisplay
 */
function close(value, level, signDisplay) {
  const maximumFractionDigits = Math.ceil(-Math.log10(100 * Math.abs(value - level)));
  if (!(maximumFractionDigits > 1 && maximumFractionDigits < 9)) return;
  const options = { maximumFractionDigits, signDisplay };
  return value.toLocaleString("en-GB", { style: "percent", ...options }).replace("-", "−");
}
