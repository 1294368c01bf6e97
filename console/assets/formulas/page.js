import { href } from "../router.js";
import { heading, tabs } from "../ui/controls.js";
import { region } from "../ui/region.js";
import { Folder } from "./folder.js";
import { revisions } from "./history.js";
import { readReference } from "./reference.js";
import { workbench } from "./workbench.js";

export const path = "formulas";
export const title = "Formulas";

/** @param {Visit} visit */
export function render(visit) {
  const past = visit.params.get("view") === "history";
  return [
    heading(
      title,
      "Try an edit on a real thread. Readers see nothing until you save.",
      tabs([
        [href(path), "Edit", !past],
        [href(path, { view: "history" }), "History", past],
      ]),
    ),
    past ? revisions(visit.signal) : editing(visit),
  ];
}

/** @param {Visit} visit */
function editing(visit) {
  const folder = new Folder();
  folder.withWordLists ||= Boolean(visit.params.get("file")?.startsWith("words/"));
  return region({
    signal: visit.signal,
    what: "the policy",
    load: (signal) => Promise.all([folder.read(signal), readReference(signal)]),
    draw: ([, reference]) => workbench(visit, folder, reference),
  }).element;
}
