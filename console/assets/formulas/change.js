import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { hasCode } from "../error.js";
import { field } from "../ui/controls.js";
import { ask, tell } from "../ui/dialog.js";
import { notice } from "../ui/notice.js";
import { actionButton, toast } from "../ui/toast.js";
import { diffView } from "./diff.js";

/** @import { Folder } from "./folder.js" */

/**
 * A write to the folder, worked out against one reading of it.
 * @typedef {object} Plan
 * @property {Child} review What it would change.
 * @property {(note: string) => Promise<Api.SavePolicyResponseJson>} send
 */

/** @param {Folder} folder */
export async function saveDrafts(folder) {
  /** @param {boolean} again */
  async function plan(again) {
    if (again) await folder.read();
    const edits = folder.edits();
    const { etag } = folder;
    const { differences = [] } = await call("PolicyService/DiffPolicy", { edits });
    return {
      review: differences.map((file) => [
        folder.clashes(file.path ?? "") &&
          notice("warn", `Saving replaces a change that someone else made to ${file.path}`),
        diffView(file),
      ]),
      send: (/** @type {string} */ note) => call("PolicyService/SavePolicy", { edits, etag, note }),
    };
  }

  if (!(await write("Save and put in force", "Save", "", plan))) return;
  for (const { path = "" } of folder.edits()) folder.discard(path);
  await folder.read();
}

/** @param {number} revision */
export function rollBack(revision) {
  async function plan() {
    const { differences, etag } = await call("PolicyService/DiffPolicy", { revision });
    return {
      review: differences
        ? differences.map(diffView)
        : h("p", "The folder already holds the files of this revision."),
      send: (/** @type {string} */ note) =>
        call("PolicyService/RollBackPolicy", { revision, etag, note }),
    };
  }

  const title = `Roll back to revision ${revision}`;
  return write(title, "Roll back", title, plan);
}

/**
 * Shows a plan, and sends it if the user agrees. If the folder has moved on, they review a new one.
 * @param {string} title
 * @param {string} action
 * @param {string} suggestedNote
 * @param {(again: boolean) => Promise<Plan>} makePlan
 * @returns {Promise<boolean>} Whether the folder was written.
 */
async function write(title, action, suggestedNote, makePlan) {
  let plan = await makePlan(false);
  const review = h("div.stack", plan.review);
  const note = h("input", { value: suggestedNote, autofocus: true, placeholder: "Why?" });
  /** @type {Api.SavePolicyResponseJson} */
  let saved = {};

  async function run() {
    try {
      saved = await plan.send(note.value.trim());
    } catch (error) {
      if (!hasCode(error, "aborted")) throw error;
      plan = await makePlan(true);
      fill(review, plan.review);
      throw new Error(
        `The folder changed meanwhile, so nothing was written. The differences above are now against its new state: check them, and press ${action} again.`,
      );
    }
  }

  const body = [field("Note for the history", note), review];
  if (!(await ask({ title, body, action, run, wide: true }))) return false;
  const { revision, filesToCommit = [] } = saved.change ?? {};
  if (filesToCommit.length) {
    await handOver(filesToCommit);
    return false;
  }
  toast(revision ? `Revision ${revision} is in force.` : "There was nothing to change.");
  return true;
}

/** @param {Api.PolicyFileJson[]} files */
function handOver(files) {
  return tell("Commit these files", () => [
    notice(
      "warn",
      "Nothing was saved",
      "This server's policy folder is read-only, or it has none. Make these changes where the folder comes from.",
    ),
    files.map(({ path = "", text = "", deleted }) =>
      h(
        "section.file",
        h("header", h("code", path), deleted ? "Delete this file" : takeAway(path, text)),
        !deleted && h("pre", { tabindex: 0 }, text),
      ),
    ),
  ]);
}

/**
 * @param {string} path
 * @param {string} text
 */
function takeAway(path, text) {
  function download() {
    const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
    h("a", { href, download: path.split("/").at(-1) }).click();
    URL.revokeObjectURL(href);
  }
  const copy = actionButton({ class: "quiet" }, "Copy", async () => {
    await navigator.clipboard.writeText(text);
    copy.textContent = "Copied";
  });
  // Browsers keep the clipboard from a page that came over plain HTTP from another machine.
  return h(
    "div.row",
    isSecureContext && copy,
    h("button.quiet", { onclick: download }, "Download"),
  );
}
