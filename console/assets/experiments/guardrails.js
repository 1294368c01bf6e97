import { h } from "../dom.js";
import { metricName, number } from "../format.js";
import { card, table } from "../ui/controls.js";
import { findingBadge, liftInterval, liftText } from "./finding.js";
import { seriesOf } from "./series.js";

/** With interleaving every reader sees both arms, so what they write belongs to neither. */
const OF_NEITHER_SIDE = "removed_comments_per_user";

/** @param {Api.GetReportResponseJson} report */
export function guardrails({ arms = [], details }) {
  const metrics = Object.entries(arms[0]?.metrics ?? {});
  const names = metrics.flatMap(([name, { guardrail }]) => (guardrail ? [name] : [])).sort();
  const rows = arms.map(({ strategy, metrics = {} }, place) => [
    h("span.swatch", { class: seriesOf(place) }, strategy),
    ...names.map((name) => {
      const metric = metrics[name] ?? {};
      if (details?.interleaved && name === OF_NEITHER_SIDE) {
        return [number(metric.mean), h("small", "Of both together")];
      }
      const interval = liftInterval(metric);
      return [
        place > 0 && metric.finding && [findingBadge(metric), " "],
        number(metric.mean),
        interval && h("small", `${liftText(metric.lift)} (${interval})`),
      ];
    }),
  ]);
  const columns = [details?.interleaved ? "Picks of" : "Strategy", ...names.map(metricName)];
  return card("Guardrails", h("span.muted", "Per reader. Less is better"), table(columns, rows));
}
