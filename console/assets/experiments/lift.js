import { h } from "../dom.js";
import { count, metricName, number, percent, signedPercent } from "../format.js";
import { card, table } from "../ui/controls.js";
import { empty } from "../ui/notice.js";
import { plot, point } from "./plot.js";
import { seriesOf } from "./traffic.js";

/**
 * The results of an experiment in which each reader gets one arm.
 * @param {Api.GetReportResponseJson} report
 */
export function liftResults(report) {
  const { arms = [], metric = "", history = [] } = report;
  const sampleRatioP = Number(report.sampleRatioP ?? 0);
  const series = arms.slice(1).map(({ strategy = "" }, challenger) => ({
    name: strategy,
    colour: seriesOf(challenger + 1),
    points: history.flatMap(({ time = "", arms }) => {
      const found = arms?.[challenger + 1]?.metrics?.[metric];
      const { hasLift, lift, liftLow, liftHigh } = found ?? {};
      return hasLift ? [point(time, lift, liftLow, liftHigh)] : [];
    }),
  }));
  const title = `Lift in ${metricName(metric).toLowerCase()} per reader`;
  const ratio = sampleRatioP < 0.001 ? "p < 0.001" : `p = ${sampleRatioP.toFixed(3)}`;
  return [
    card(
      title,
      h("span.muted", "The band is a 95% interval, valid however often you look"),
      series.some(({ points }) => points.length)
        ? plot({
            title,
            series,
            level: 0,
            levelName: arms[0]?.strategy ?? "",
            format: signedPercent,
          })
        : empty(
            "Nothing to plot yet",
            "A lift needs two readers in each arm, and some activity in the control. Readers are counted from exposure events.",
          ),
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
    const { mean, hasLift, lift, liftLow = 0, liftHigh = 0 } = metrics?.[metric] ?? {};
    const { weight, strategyVersion = "" } = details?.arms?.[place] ?? {};
    const tone = (Number(liftLow) > 0 && "good") || (Number(liftHigh) < 0 && "bad");
    return [
      [
        h("span.swatch", { class: seriesOf(place) }, strategy),
        h("small", `${place ? "Version" : "Control, version"} ${strategyVersion.slice(0, 8)}`),
      ],
      count(users),
      [total ? percent(users / total) : "–", h("small", `${percent(weight)} planned`)],
      number(mean),
      hasLift ? h("strong", { class: tone }, signedPercent(lift)) : "–",
      hasLift ? `${signedPercent(liftLow)} to ${signedPercent(liftHigh)}` : "–",
    ];
  });
  const mean = `${metricName(metric)} each`;
  return table(["Strategy", "Readers", "Share", mean, "Lift", "95% interval"], rows);
}
