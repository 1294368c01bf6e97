import { call } from "../api.js";
import { h } from "../dom.js";
import { href } from "../router.js";
import { heading } from "../ui/controls.js";
import { empty, notice } from "../ui/notice.js";
import { region } from "../ui/region.js";
import { actionButton } from "../ui/toast.js";
import { draftExperiment } from "./draft.js";
import { report } from "./report.js";
import { traffic } from "./traffic.js";

export const path = "experiments";
export const title = "Experiments";

/** @param {Visit} visit */
export function render(visit) {
  const { element } = region({
    signal: visit.signal,
    what: "the experiments",
    load: (signal) => call("ExperimentService/ListExperiments", {}, signal),
    draw(rules) {
      const { experiments = [] } = rules;
      const wanted = visit.params.get("experiment");
      const chosen = wanted ? experiments.find(({ key }) => key === wanted) : experiments[0];
      const missing = wanted
        ? notice("warn", `No experiment is called ${wanted}`)
        : empty("No experiments yet", "Start one to learn which strategy your readers prefer.");
      return h("div.experiments", traffic(rules, chosen), chosen ? report(visit, chosen) : missing);
    },
  });
  return [
    heading(
      title,
      "Who gets which strategy, and which is doing better.",
      h("a.button", { href: href("formulas", { file: "traffic.toml" }) }, "Edit traffic rules"),
      actionButton({ class: "primary" }, "New experiment…", draftExperiment),
    ),
    element,
  ];
}
