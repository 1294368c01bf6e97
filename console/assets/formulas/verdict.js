import { h } from "../dom.js";
import { count, plural } from "../format.js";
import { drafts } from "./drafts.js";
import { faultLink } from "./faults.js";

/** @import { Marks } from "./editor.js" */
/** @import { Folder } from "./folder.js" */

/**
 * What the server has said of the drafts.
 * @typedef {object} Findings
 * @property {Api.PolicyFaultJson[]} faults
 * @property {Api.PolicyFaultJson[]} warnings
 * @property {Child} [instead] Stands for the verdict, until there is one.
 */

/**
 * The lines under the editor. They are there, and not above it, so that no button moves.
 * @param {Folder} folder
 * @param {string} path The open file.
 * @param {Findings} findings
 * @param {(path: string) => void} open
 */
export function verdict(folder, path, { faults, warnings, instead }, open) {
  /** @type {(tone: string) => (fault: Api.PolicyFaultJson) => Child} */
  const line =
    (tone) =>
    ({ path: file = "", line = 0, message }) => {
      const place = [file !== path && file, line && `line ${count(line)}`]
        .filter(Boolean)
        .join(", ");
      return h("p", { class: tone }, place && [faultLink(file, line, place), " "], message);
    };
  const edited = folder.changes().length;
  const calm = edited ? `No faults. ${plural(edited, "file")} to save.` : "No unsaved edits.";
  const discarded = folder.discarded.at(-1);
  function undo() {
    if (!discarded) return;
    folder.restore(discarded);
    open(discarded.path);
  }

  return [
    discarded &&
      h(
        "p.info",
        `Your edit of ${discarded.path} was discarded. `,
        h("button.link", { onclick: undo }, "Undo"),
      ),
    !folder.has(path) &&
      h("p.warn", `${path} will be deleted when you save. Discard the edit to keep it.`),
    folder.clashes(path) &&
      h(
        "p.warn",
        `Someone else has changed ${path} since you began this edit. Saving shows where you disagree, and asks before it replaces anything.`,
      ),
    !drafts.areKept &&
      h("p.warn", "This browser can't store your edits, so they will be lost with this tab."),
    instead || (!faults.length && h("p", { class: edited > 0 && "good" }, calm)),
    faults.map(line("bad")),
    warnings.map(line("warn")),
  ];
}

/**
 * @param {string} path
 * @param {Findings} findings
 * @returns {Marks}
 */
export function marksIn(path, { faults, warnings }) {
  /** @type {Marks} */
  const marks = new Map();
  for (const one of warnings) if (one.path === path && one.line) marks.set(one.line, "warned");
  for (const one of faults) if (one.path === path && one.line) marks.set(one.line, "faulty");
  return marks;
}
