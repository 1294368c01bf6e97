import { h, svg } from "../dom.js";
import { count, duration, plural } from "../format.js";
import { card, table } from "../ui/controls.js";
import { badge, empty } from "../ui/notice.js";
import { isLate } from "./problems.js";

/** How many readings the trend covers. */
export const SAMPLES = 60;

/** @type {Record<string, string>} */
const WORK = {
  standing: "Bans and erasures",
  resort: "Rebuilds of whole topics",
  fan_out: "Authors' signals and duplicates",
  models: "Outputs of stored models",
  counts: "Exposures and expected likes",
  boards: "Changes on their way to hot lists and leaderboards",
};

/**
 * @param {Api.GetHealthResponseJson} health
 * @param {Api.QueueJson[][]} samples
 */
export function queueCard({ queues = [], missingRoles = [] }, samples) {
  const rows = queues.map((queue) => {
    const { name = "", role = "", queued, running, failing, lagSeconds } = queue;
    return [
      [h("code", name), h("small", WORK[name])],
      count(queued),
      missingRoles.includes(role) ? badge("bad", "None") : count(running),
      failing ? badge("bad", count(failing)) : count(0),
      isLate(queue) ? badge("warn", duration(lagSeconds)) : duration(lagSeconds),
      trend(samples.map((sample) => sample.find((one) => one.name === name)?.queued ?? 0)),
    ];
  });
  const columns = ["Queue", "Queued", "Running", "Failing", "Lag", "Recent depth"];
  return card(
    "Queues",
    h("span.muted", "Lag is how long the oldest job has waited"),
    rows.length
      ? h("div.queues", table(columns, rows))
      : empty("Unknown", "The queues are kept in the database."),
  );
}

/** @param {number[]} depths */
function trend(depths) {
  const most = Math.max(...depths);
  const points = depths.map((depth, place) => {
    const x = 2 * (SAMPLES - depths.length + place);
    return `${x},${22 - (20 * depth) / (most || 1)}`;
  });
  return svg(
    "svg.trend",
    { viewBox: "0 0 120 24", role: "img", "aria-label": `At most ${plural(most, "job")}` },
    svg("path.grid", { d: "M0 22H118" }),
    svg("polyline", { points: points.join(" ") }),
  );
}
