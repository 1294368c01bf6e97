import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { href } from "../router.js";
import { heading } from "../ui/controls.js";
import { empty, notice } from "../ui/notice.js";
import { region } from "../ui/region.js";
import { actionButton } from "../ui/toast.js";
import { startExperiment } from "./actions.js";
import { report } from "./report.js";
import { traffic } from "./traffic.js";

export const path = "experiments";
export const title = "Experiments";

const EVERY_SECONDS = 5;

/** @param {Visit} visit */
export function render(visit) {
  const details = h("div.stack");
  /** @type {ReturnType<typeof report> | undefined} It outlives each reading of the rules. */
  let shown;

  /** @param {Api.ListExperimentsResponseJson} rules */
  function draw(rules) {
    const { experiments = [] } = rules;
    const wanted = visit.params.get("experiment");
    const chosen = wanted ? experiments.find(({ key }) => key === wanted) : experiments[0];
    if (!chosen) {
      shown = undefined;
      fill(details, missing(wanted));
    } else if (shown) {
      shown.update(chosen);
    } else {
      // The first in the list may be another by the next reading.
      visit.remember({ experiment: chosen.key });
      shown = report(visit, chosen, () => list.reload());
      fill(details, shown.element);
    }
    return traffic(rules, chosen);
  }

  const list = region({
    signal: visit.signal,
    what: "the experiments",
    everySeconds: EVERY_SECONDS,
    load: (signal) => call("ExperimentService/ListExperiments", {}, signal),
    draw,
  });

  async function start() {
    const experiment = await startExperiment();
    if (experiment && !visit.signal.aborted) location.hash = href(path, { experiment });
  }

  return [
    heading(
      title,
      "Who gets which strategy or hot list, and which is doing better.",
      h("a.button", { href: href("formulas", { file: "traffic.toml" }) }, "Edit traffic rules"),
      actionButton({ class: "primary" }, "New experiment…", start),
    ),
    h("div.experiments", list.element, details),
  ];
}

/** @param {string | null} wanted */
function missing(wanted) {
  return wanted
    ? notice("warn", `No experiment is called ${wanted}`)
    : empty("No experiments yet", "Start one to learn which strategy your readers prefer.");
}
