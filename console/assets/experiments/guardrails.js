import { h } from "../dom.js";
import { metricName, number } from "../format.js";
import { card, table } from "../ui/controls.js";
import { findingBadge, liftInterval } from "./finding.js";

/** With interleaving every reader sees both arms, so what they write belongs to neither. */
const OF_NEITHER_SIDE = "removed_comments_per_user";

/** @param {Api.GetReportResponseJson} report */
export function guardrails({ arms = [], details }) {
  const metrics = Object.entries(arms[0]?.metrics ?? {});
  const names = metrics.flatMap(([name, { guardrail }]) => (guardrail ? [name] : [])).sort();
  const rows = names.map((name) => [
    metricName(name),
    ...arms.map(({ metrics = {} }) => {
      const metric = metrics[name] ?? {};
      const interval = liftInterval(metric);
      return [
        metric.finding && [findingBadge(metric), " "],
        number(metric.mean),
        interval && h("small", interval),
        details?.interleaved && name === OF_NEITHER_SIDE && h("small", "In all"),
      ];
    }),
  ]);
  const columns = arms.map(({ strategy = "" }) =>
    details?.interleaved ? `Picks of ${strategy}` : strategy,
  );
  return card(
    "Guardrails",
    h("span.muted", "Less is better"),
    table(["Per reader", ...columns], rows),
  );
}
