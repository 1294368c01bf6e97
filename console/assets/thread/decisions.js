import { h } from "../dom.js";
import { plural } from "../format.js";
import { decide, findWhole, isDone, onComment } from "../moderation/decide.js";
import { reasonInput } from "../moderation/record.js";
import { commentText, folded } from "../ui/comment.js";
import { field } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { notice } from "../ui/notice.js";
import { toast } from "../ui/toast.js";

/**
 * @param {string | undefined} topicId
 * @param {Api.RankedCommentJson} shown
 */
export async function togglePin(topicId, shown) {
  const found = await asShown(topicId, shown);
  if (!found) return;
  const action = shown.pinned ? "MODERATION_ACTION_UNPIN" : "MODERATION_ACTION_PIN";
  const done = shown.pinned ? "Unpinned." : "Pinned. It now leads in every strategy.";
  const run = async () => report(await decide(onComment(action, found), ""), done);
  const { text = "", reports } = found;
  if (shown.pinned || (folded(text) === text && !reports)) return run();
  // The list shows neither reports nor all of a long text.
  await ask({
    title: "Pin this comment?",
    body: [
      Boolean(reports) && notice("warn", `It has ${plural(reports, "report")}`),
      h("blockquote", h("p.text", { dir: "auto" }, text)),
    ],
    action: "Pin",
    run,
  });
}

/**
 * Resolves to whether the list may be out of date.
 * @param {string | undefined} topicId
 * @param {Api.RankedCommentJson} shown
 */
export async function askToDelete(topicId, shown) {
  const found = await asShown(topicId, shown);
  if (!found) return true;
  const reason = reasonInput();
  return ask({
    title: "Delete this comment?",
    body: [
      h("blockquote", commentText(found)),
      h("p", "Its replies stay. You can restore it under Deleted, in Moderation."),
      field("Reason", reason),
    ],
    action: "Delete",
    danger: true,
    async run() {
      const decision = onComment("MODERATION_ACTION_DELETE", found);
      report(await decide(decision, reason.value.trim()), "Deleted.");
    },
  });
}

/**
 * A page has no state to decide on, so this looks it up. It says so if that is not what is shown.
 * @param {string | undefined} topicId
 * @param {Api.RankedCommentJson} shown
 */
async function asShown(topicId, { commentId, text, pinned, pending }) {
  const found = await findWhole({ topicId, commentId });
  const status = pending ? "STATUS_PENDING" : "STATUS_VISIBLE";
  const isSame = found?.status === status && found.text === text;
  if (isSame && (pending || found.pinned === pinned)) return found;
  toast("Not done. It has changed since the list was read, and is now shown as it is.", "bad");
}

/**
 * @param {Api.DecisionResultJson} result
 * @param {string} done
 */
function report(result, done) {
  if (isDone(result)) toast(done);
  else toast(`Not done. ${result.message}`, "bad");
}
