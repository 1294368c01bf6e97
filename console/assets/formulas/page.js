import { href } from "../router.js";
import { heading, tabs } from "../ui/controls.js";
import { region } from "../ui/region.js";
import { Folder, MODEL_FILE } from "./folder.js";
import { revisions } from "./history.js";
import { learning } from "./learning.js";
import { readReference } from "./reference.js";
import { workbench } from "./workbench.js";

export const path = "formulas";
export const title = "Formulas";

// One for all visits, since a slow save may end during a later one.
const folder = new Folder();

/** @param {Visit} visit */
export function render(visit) {
  const { params, signal } = visit;
  const past = params.get("view") === "history";
  const learns = params.get("view") === "learn" || params.get("file") === MODEL_FILE;
  return [
    heading(
      title,
      "Try an edit on a real thread. Readers see nothing until you save.",
      tabs([
        [href(path), "Edit", !past && !learns],
        [href(path, { view: "learn" }), "Learn", !past && learns],
        [href(path, { view: "history" }), "History", past],
      ]),
    ),
    past ? revisions(signal) : learns ? learning(signal) : editing(visit),
  ];
}

/** @param {Visit} visit */
function editing(visit) {
  return region({
    signal: visit.signal,
    what: "the policy",
    load: (signal) => Promise.all([folder.read(signal), readReference(signal)]),
    draw: ([, reference]) => workbench(visit, folder, reference),
  }).element;
}
