import { h } from "../dom.js";
import { moment, plural } from "../format.js";
import { card } from "../ui/controls.js";
import { empty } from "../ui/notice.js";
import { plot } from "./plot.js";

const MOST_LISTED = 3;

/**
 * A report's plot, marked with the edits that its phase went on through.
 * @param {Api.GetReportResponseJson} report
 * @param {Omit<Parameters<typeof plot>[0], "marks">} options
 * @param {string} needs What it takes to have something to plot.
 */
export function historyCard({ details, verdict }, options, needs) {
  const marks = (details?.sharedEdits ?? []).map(({ time = "", revision, sources = [] }) => ({
    time: Date.parse(time),
    label: `${moment(time)}: revision ${revision} changed ${sources.join(", ")} for every arm`,
  }));
  const unlisted = marks.length - MOST_LISTED;
  let body = empty(
    "Nothing to plot yet",
    `${needs} Readers count from an exposure or a view that has its page's servingId.`,
  );
  if (verdict?.kind === "KIND_BROKEN_SPLIT") {
    body = empty("Nothing to plot", "No interval holds while the split is broken.");
  } else if (options.series.some(({ points }) => points.length)) {
    body = plot({ ...options, marks });
  }
  return card(
    options.title,
    h("span.muted", "The band is a 95% interval, valid however often you look"),
    body,
    marks.length > 0 &&
      h(
        "ul.marks",
        unlisted > 0 && h("li", plural(unlisted, "earlier edit")),
        marks.slice(-MOST_LISTED).map(({ label }) => h("li", label)),
      ),
  );
}
