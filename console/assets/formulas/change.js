import { call } from "../api.js";
import { h } from "../dom.js";
import { notice } from "../ui/notice.js";
import { confirmWrite } from "./confirm.js";
import { diffView } from "./diff.js";

/** @import { Folder } from "./folder.js" */

/**
 * Saves one edit, and leaves the drafts of the Formulas page alone. It shows the differences and
 * asks for a note. What others have saved since `policy` was read is kept, and a retry after a
 * lost answer saves once. It throws if the differences can't be loaded.
 * @param {object} edit
 * @param {string} edit.title
 * @param {string} edit.note For the history. The user can change it.
 * @param {Api.GetPolicyResponseJson} edit.policy The answer of GetPolicy that `files` were made from.
 * @param {Api.PolicyFileJson[]} edit.files Those that change, whole.
 * @param {string} [edit.action] The label of the button that agrees.
 * @param {Child} [edit.intro] Shown above the differences.
 * @returns {Promise<boolean>} Whether it was saved.
 */
export function saveFiles({ title, note, policy, files, action = "Save", intro }) {
  /** @type {(policy: Api.GetPolicyResponseJson, path?: string) => string | undefined} */
  const textOf = ({ files }, path) => files?.find((file) => file.path === path)?.text;
  async function makePlan() {
    const now = await call("PolicyService/GetPolicy", {});
    const plan = await planSave(
      files,
      now.etag,
      (path) => textOf(now, path) !== textOf(policy, path),
    );
    return { ...plan, review: [intro, plan.review] };
  }
  return confirmWrite({ title, action, note, makePlan });
}

/** @param {Folder} folder */
export async function saveDrafts(folder) {
  const edits = folder.edits();
  const makePlan = async () =>
    planSave(edits, (await folder.read()).etag, (path) => folder.clashes(path));
  const title = "Save and put in force";
  if (!(await confirmWrite({ title, action: "Save", note: "", makePlan }))) return;
  await folder.read();
}

/**
 * @param {Api.PolicyFileJson[]} edits
 * @param {string | undefined} etag
 * @param {(path: string) => boolean} clashes
 */
async function planSave(edits, etag, clashes) {
  const { differences = [] } = await call("PolicyService/DiffPolicy", { edits });
  const replaces = differences.some(({ path = "" }) => clashes(path));
  return {
    review: [
      replaces && notice("warn", "Someone else has changed the same lines"),
      differences.map(diffView),
    ],
    isEmpty: !differences.length,
    consent: replaces ? "Replace their lines with mine" : undefined,
    send: (/** @type {string} */ note) => call("PolicyService/SavePolicy", { edits, etag, note }),
  };
}

/** @param {number} revision */
export function rollBack(revision) {
  async function makePlan() {
    const { differences, etag } = await call("PolicyService/DiffPolicy", { revision });
    return {
      review: differences
        ? differences.map(diffView)
        : h("p", "The folder already holds the files of this revision."),
      isEmpty: !differences,
      send: (/** @type {string} */ note) =>
        call("PolicyService/RollBackPolicy", { revision, etag, note }),
    };
  }

  const title = `Roll back to revision ${revision}`;
  return confirmWrite({ title, action: "Roll back", note: title, makePlan });
}
