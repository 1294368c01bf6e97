import { call } from "../api.js";
import { h } from "../dom.js";
import { restartNotice } from "../experiments/restarts.js";
import { notice } from "../ui/notice.js";
import { confirmWrite } from "./confirm.js";
import { diffView } from "./diff.js";
import { faultNotice } from "./faults.js";
import { asFile, merge, readFolder, textOf } from "./merge.js";

/** @import { Plan } from "./confirm.js" */
/** @import { Draft } from "./drafts.js" */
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
  const drafts = files.map((file) => {
    const base = textOf(policy.files?.find(({ path }) => path === file.path));
    return { path: file.path ?? "", base, text: textOf(file) };
  });
  return confirmWrite({ title, action, note, makePlan: () => planSave(drafts, intro) });
}

/** @param {Folder} folder */
export async function saveDrafts(folder) {
  const sent = folder.changes();
  const write = { title: "Save and put in force", action: "Save", note: "" };
  if (await confirmWrite({ ...write, makePlan: () => planSave(sent) })) folder.settle(sent);
  // Also after Cancel: others' changes may have come to light, or a save whose answer was lost.
  await folder.read(
    undefined,
    sent.map(({ path }) => path),
  );
}

/**
 * @param {Draft[]} drafts
 * @param {Child} [intro]
 * @returns {Promise<Plan>}
 */
async function planSave(drafts, intro) {
  const { etag, texts } = await readFolder(drafts.map(({ path }) => path));
  const merges = await Promise.all(
    drafts.map(async (draft) => {
      const saved = texts.get(draft.path) ?? null;
      return { path: draft.path, isMerged: saved !== draft.base, ...(await merge(draft, saved)) };
    }),
  );
  const edits = merges.map(asFile);
  const [{ differences = [] }, { faults = [] }, restarts] = await Promise.all([
    call("PolicyService/DiffPolicy", { edits }),
    call("PolicyService/CheckPolicy", { edits }),
    restartNotice({ files: edits }),
  ]);
  const replaces = merges.some(({ conflicts }) => conflicts.length > 0);
  return {
    review: [
      intro,
      faults.length ? faultNotice(faults) : restarts,
      differences.map((difference) => [
        merges.map((one) => one.path === difference.path && one.isMerged && mergeNotice(one)),
        diffView(difference, { edits }),
      ]),
      !differences.length && h("p", "The folder holds this already."),
    ],
    isEmpty: !differences.length,
    consent: replaces ? "Replace their lines with mine" : undefined,
    send: (note) => call("PolicyService/SavePolicy", { edits, etag, note }),
  };
}

/** @param {{ path: string, conflicts: number[] }} merged */
function mergeNotice({ path, conflicts }) {
  if (!conflicts.length) {
    return notice(
      "info",
      `Someone else has changed other lines of ${path}`,
      "Their change is kept.",
    );
  }
  const where = `${conflicts.length > 1 ? "lines" : "line"} ${conflicts.join(", ")}`;
  return notice(
    "warn",
    `Someone else has changed the same lines of ${path}`,
    conflicts[0]
      ? `Saving replaces their change at ${where}, as shown below, and keeps their others.`
      : "The two can't be merged, so saving replaces their version, as shown below.",
  );
}
