import { h } from "../dom.js";
import { count, metricName, number, percent } from "../format.js";
import { card, table } from "../ui/controls.js";
import { findingBadge, liftInterval, liftText } from "./finding.js";
import { historyCard } from "./history.js";
import { point } from "./scale.js";
import { seriesOf } from "./series.js";

/**
 * The results of an experiment in which each reader gets one arm.
 * @param {Api.GetReportResponseJson} report
 * @param {import("./plot.js").Place} place
 */
export function liftResults(report, place) {
  const { arms = [], metric = "", history = [] } = report;
  const sampleRatioP = Number(report.sampleRatioP ?? 0);
  const series = arms.slice(1).map(({ strategy = "" }, challenger) => ({
    name: strategy,
    colour: seriesOf(challenger + 1),
    points: history.flatMap(({ time = "", arms }) => {
      const found = arms?.[challenger + 1]?.metrics?.[metric];
      const { finding, hasLift, lift, liftLow, liftHigh } = found ?? {};
      return finding && hasLift ? [point(time, lift, liftLow, liftHigh)] : [];
    }),
  }));
  const title = `Lift in ${metricName(metric).toLowerCase()} per reader`;
  const levelName = arms[0]?.strategy ?? "";
  const ratio = sampleRatioP < 0.001 ? "p < 0.001" : `p = ${sampleRatioP.toFixed(3)}`;
  return [
    historyCard(
      report,
      { title, series, level: 0, levelName, format: liftText, place },
      "A lift needs enough readers in each arm, and some activity in the control.",
    ),
    card(
      "Arms",
      arms.some(({ users }) => users) && h("span.muted", `Sample-ratio check: ${ratio}`),
      armTable(report),
    ),
  ];
}

/** @param {Api.GetReportResponseJson} report */
function armTable({ arms = [], metric = "", details }) {
  const total = arms.reduce((sum, { users = 0 }) => sum + users, 0);
  const rows = arms.map(({ strategy, users = 0, metrics }, place) => {
    const found = metrics?.[metric] ?? {};
    const { weight, strategyVersion = "" } = details?.arms?.[place] ?? {};
    return [
      [
        h("span.swatch", { class: seriesOf(place) }, strategy),
        h("small", `Version ${strategyVersion.slice(0, 8)}`),
      ],
      place ? findingBadge(found) : h("span.muted", "Control"),
      found.hasLift ? [h("strong", liftText(found.lift)), h("small", liftInterval(found))] : "–",
      number(found.mean),
      count(users),
      [total ? percent(users / total) : "–", h("small", `${percent(weight)} planned`)],
    ];
  });
  const mean = `${metricName(metric)} each`;
  const noun = details?.ofHotLists ? "Hot list" : "Strategy";
  return table([noun, "Finding", "Lift, with 95% interval", mean, "Readers", "Share"], rows);
}
