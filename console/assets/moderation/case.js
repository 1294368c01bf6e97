import { fill, h } from "../dom.js";
import { percent, plural } from "../format.js";
import { byline, time, votes } from "../ui/comment.js";
import { badge } from "../ui/notice.js";
import { actionButton } from "../ui/toast.js";
import { CHOICES, UNDO } from "./actions.js";
import { askToChangeStanding } from "./ban.js";
import { findWhole, isDone } from "./decide.js";
import { commentAddress, threadAddress } from "./links.js";
import { recordLine } from "./record.js";

/** @import { Choice } from "./actions.js" */

/**
 * One comment's row. It stays after a decision, and each button keeps its place whether or not it
 * applies. What changes is said below them, so nothing moves under the pointer.
 */
export class Case {
  tick = h("input", { type: "checkbox", "aria-label": "Select" });
  element = h("li.queued", { tabindex: -1 });
  #subject = h("div.subject");
  #state = h("div.state-line");
  #ban = actionButton({ class: "danger" }, "", () => this.askToBan());
  #buttons;
  #refusal = "";
  /** Undoing an undoing would turn the button into its own opposite. */
  #wasUndone = false;

  /**
   * @param {Api.FoundCommentJson} comment
   * @param {(choice: Choice, one: Case, byKeyboard: boolean) => Promise<void>} choose
   */
  constructor(comment, choose) {
    this.comment = comment;
    this.#buttons = CHOICES.map((choice) => ({
      choice,
      button: actionButton({ "aria-keyshortcuts": choice.key }, choice.label, (event) =>
        choose(choice, this, event instanceof MouseEvent && event.detail === 0),
      ),
    }));
    const buttons = this.#buttons.map(({ button }) => button);
    fill(
      this.element,
      this.tick,
      this.#subject,
      h("div.decided", h("div.choices", buttons, this.#ban), this.#state),
    );
    this.#drawSubject();
    this.#drawState();
  }

  get isBanned() {
    return this.comment.authorStanding === "STANDING_BANNED";
  }

  /** @param {Choice} choice */
  actionOf(choice) {
    return choice === UNDO && this.#wasUndone ? undefined : choice.actionOn(this.comment);
  }

  /**
   * Shows what came of a decision on it.
   * @param {Choice} choice
   * @param {Api.DecisionResultJson} result
   */
  async settle(choice, result) {
    const wantsWhole = !this.comment.truncated || result.outcome === "OUTCOME_NOT_ALL_SEEN";
    const comment =
      result.comment?.truncated && wantsWhole ? await findWhole(this.comment) : result.comment;
    this.#wasUndone = isDone(result) && choice === UNDO;
    this.#refusal = isDone(result) ? "" : `Not done. ${result.message}`;
    if (comment && !isDone(result)) this.#refusal += " Here it is as it is now.";
    this.#show(comment);
  }

  /** @param {Api.FoundUserJson} user Anyone on whom a decision was tried. */
  follow({ userId, standing, state }) {
    if (userId !== this.comment.authorId) return;
    if (standing === "STANDING_ERASED") return this.#show();
    this.comment = { ...this.comment, authorStanding: standing, authorState: state };
    if (this.isBanned) this.tick.checked = false;
    this.#drawState();
  }

  async askToBan() {
    const { authorId: userId, authorStanding: standing, authorState: state } = this.comment;
    if (userId) await askToChangeStanding({ userId, standing, state });
  }

  /** @param {Api.FoundCommentJson} [comment] */
  #show(comment) {
    const { topicId, commentId, text, truncated } = this.comment;
    this.comment = comment ?? { topicId, commentId };
    if (this.comment.text !== text || this.comment.truncated !== truncated) this.#drawSubject();
    this.#drawState();
  }

  #drawSubject() {
    const { topicId, topicTitle, authorId, authorName, createTime, editTime } = this.comment;
    const { text, truncated, parent, removalRisk } = this.comment;
    const showAll = async () => this.#show(await findWhole(this.comment));
    fill(
      this.#subject,
      byline(
        { authorId, createTime },
        authorName && h("bdi", authorName),
        editTime && h("span", "edited ", time(editTime)),
      ),
      parent && quote(topicId, parent),
      // Never folded, since a decision covers all of it.
      text ? h("p.text", { dir: "auto" }, text) : h("p.text.absent", "No text"),
      truncated && actionButton({ class: "link" }, "Show the rest", showAll),
      h(
        "div.facts",
        votes(this.comment),
        removalRisk !== undefined && h("span", `Removal risk ${percent(removalRisk)}`),
        h("a", { href: threadAddress(this.comment) }, topicTitle || topicId),
        h("a", { href: commentAddress(this.comment) }, "Link and history"),
      ),
    );
  }

  #drawState() {
    const { status, statusReason, deletedByAuthor, reports, pinned, lastDecision } = this.comment;
    const { isBanned } = this;
    for (const { choice, button } of this.#buttons)
      button.ariaDisabled = `${!this.actionOf(choice)}`;
    this.#ban.textContent = isBanned ? "Lift ban" : "Ban author";
    this.#ban.ariaDisabled = `${!this.comment.authorId}`;
    this.element.classList.toggle("deleted", status === "STATUS_DELETED");
    fill(
      this.#state,
      status === "STATUS_VISIBLE" && !isBanned && badge("good", "Visible"),
      status === "STATUS_PENDING" && badge("warn", "Pending"),
      status === "STATUS_DELETED" && badge("plain", deletedByAuthor ? "Withdrawn" : "Deleted"),
      isBanned && badge("bad", "Banned"),
      pinned && badge("info", "Pinned"),
      Boolean(reports) && badge("bad", plural(reports, "report")),
      statusReason !== lastDecision?.reason && statusReason && h("bdi", statusReason),
      lastDecision && recordLine(lastDecision, this.comment),
      this.#refusal && h("p.refusal", { role: "alert" }, this.#refusal),
    );
  }
}

/**
 * @param {string | undefined} topicId
 * @param {Api.FoundParentJson} parent
 */
function quote(topicId, { commentId, authorId, text, status }) {
  if (!status) return h("blockquote.parent", "In reply to a comment that is unknown or gone");
  const address = commentAddress({ topicId, commentId });
  return h(
    "blockquote.parent",
    h("a", { href: address }, "In reply to ", h("bdi", authorId || "a guest")),
    status === "STATUS_DELETED" ? " (deleted): " : ": ",
    h("bdi", text),
  );
}
