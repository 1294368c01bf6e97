import { publish } from "../api.js";
import { fill, h } from "../dom.js";
import { plural } from "../format.js";
import { href } from "../router.js";
import { byline, commentText, votes } from "../ui/comment.js";
import { ask } from "../ui/dialog.js";
import { badge } from "../ui/notice.js";
import { actionButton, toast } from "../ui/toast.js";

/**
 * Returns a function that draws the rows of one list. A row stays after a decision, so that a slip
 * can be undone and the next row doesn't slide under the pointer.
 */
export function caseRows() {
  /** @type {{ comment: Api.FoundCommentJson, redraw: () => void }[]} */
  const rows = [];

  /**
   * @param {string} userId
   * @param {Api.UserEvent_StandingJson} standing
   */
  async function setStanding(userId, standing) {
    await publish({ user: { userId, standing } });
    for (const { comment, redraw } of rows) {
      if (comment.authorId !== userId) continue;
      comment.authorStanding = standing;
      redraw();
    }
  }

  return (/** @type {Api.FoundCommentJson} */ comment) => {
    const row = h("li.case");
    const found = { ...comment };
    const redraw = () =>
      fill(
        row,
        account(comment, found),
        h("div.row", decisions(comment, found, redraw), banButton(comment, setStanding, row)),
      );
    rows.push({ comment, redraw });
    redraw();
    return row;
  };
}

/**
 * @param {Api.FoundCommentJson} comment
 * @param {Api.FoundCommentJson} found As it was before any decision.
 */
function account(comment, found) {
  const { topicId, topicTitle, status, authorStanding, reports } = comment;
  const approved = status === "STATUS_VISIBLE" && found.status === "STATUS_PENDING";
  // These describe the status that it had when the list was read.
  const deletedByAuthor = status === found.status && found.deletedByAuthor;
  const statusReason = (status === found.status && found.statusReason) || "";
  return h(
    "div",
    { class: status === "STATUS_DELETED" && "deleted" },
    byline(
      comment,
      authorStanding === "STANDING_BANNED" && badge("bad", "Banned"),
      status === "STATUS_PENDING" && badge("warn", "Pending"),
      status === "STATUS_DELETED" && badge("plain", deletedByAuthor ? "Withdrawn" : "Deleted"),
      statusReason !== "" && badge("plain", statusReason),
      approved && badge("good", "Approved"),
      reports
        ? badge("bad", plural(reports, "report"))
        : Boolean(found.reports) && badge("good", "Reports dismissed"),
    ),
    commentText(comment),
    h(
      "div.facts",
      votes(comment),
      h("a", { href: href("thread", { topic: topicId }) }, topicTitle || topicId),
    ),
  );
}

/**
 * @param {Api.FoundCommentJson} comment
 * @param {Api.FoundCommentJson} found
 * @param {() => void} redraw
 */
function decisions(comment, found, redraw) {
  const { topicId, commentId } = comment;

  /**
   * @param {Api.StatusJson} status
   * @param {string} outcome
   */
  const setStatus = (status, outcome) => async () => {
    await publish({ topicId, status: { commentId, status } });
    comment.status = status;
    redraw();
    toast(outcome);
  };

  async function dismiss() {
    await publish({ topicId, report: { commentId, withdrawn: true } });
    comment.reports = 0;
    redraw();
    toast("Reports dismissed.");
  }

  if (comment.status === "STATUS_DELETED") {
    // Undoing a deletion must not publish a comment that nobody has approved.
    const before = found.status === "STATUS_PENDING" ? found.status : "STATUS_VISIBLE";
    return actionButton({ "data-focus": "delete" }, "Restore", setStatus(before, "Restored."));
  }
  return [
    comment.status === "STATUS_PENDING" &&
      actionButton({ class: "primary" }, "Approve", setStatus("STATUS_VISIBLE", "Approved.")),
    Boolean(comment.reports) && actionButton({}, "Dismiss reports", dismiss),
    actionButton({ "data-focus": "delete" }, "Delete", setStatus("STATUS_DELETED", "Deleted.")),
  ];
}

/**
 * @param {Api.FoundCommentJson} comment
 * @param {(userId: string, standing: Api.UserEvent_StandingJson) => Promise<void>} setStanding
 * @param {HTMLElement} row
 */
function banButton({ authorId, authorStanding }, setStanding, row) {
  if (!authorId || authorStanding === "STANDING_ERASED") return false;
  if (authorStanding === "STANDING_BANNED") {
    return actionButton({ "data-focus": "ban" }, "Lift ban", async () => {
      await setStanding(authorId, "STANDING_ACTIVE");
      toast(`The ban on ${authorId} is lifted.`);
    });
  }
  return actionButton({ class: "danger", "data-focus": "ban" }, "Ban author", async () => {
    const done = await ask({
      title: `Ban ${authorId}?`,
      body: h(
        "p",
        "Their comments will be listed for them alone, and their votes won't count. They see no mark of it, and lifting the ban brings everything back.",
      ),
      action: "Ban",
      danger: true,
      run: () => setStanding(authorId, "STANDING_BANNED"),
    });
    if (!done) return;
    toast(`${authorId} is banned.`);
    // The button that opened the dialog has been redrawn, so the browser can't return to it.
    /** @type {HTMLElement | null} */ (row.querySelector("[data-focus=ban]"))?.focus();
  });
}
