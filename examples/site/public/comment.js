// One comment, and what a reader can do with it.

import * as api from "./api.js";
import { ago, button, composer, element, tell } from "./dom.js";

/** @import { Comment, Written } from "../server/shapes.js" */
/** @import { List, Visit } from "./list.js" */

export const SAVED = "Saved. It will show here once comments are back in reach.";

export class CommentView {
  #visit;
  #comment;
  #replies;
  #body = element("div", { className: "body" });
  #replyBox = element("div", { className: "reply-box" });

  /**
   * @param {Visit} visit
   * @param {Comment} comment
   * @param {List} replies
   * @param {string | null} servingId Null if no page served it.
   */
  constructor(visit, comment, replies, servingId) {
    this.#visit = visit;
    this.#comment = comment;
    this.#replies = replies;
    this.element = element("article", {}, this.#body, this.#replyBox, replies.element);
    this.element.dataset.comment = comment.id;
    this.#body.classList.toggle("focus", comment.id === visit.focus);
    this.#draw();
    if (servingId !== null && comment.author !== null) {
      visit.tracker.watch(this.#body, comment.id, servingId);
    }
  }

  #draw() {
    const { author, text, isMine, liked, likes } = this.#comment;
    if (author === null) {
      const gone = element("p", { className: "text gone" }, "This comment is not shown.");
      this.#body.replaceChildren(element("span", { className: "avatar" }), gone);
      return;
    }
    const like = button(`♥ ${likes}`, () => this.#like(), "quiet like");
    Object.assign(like, { ariaPressed: String(liked), ariaLabel: `Like (${likes})` });
    const actions = element(
      "footer",
      {},
      like,
      button("Reply", () => this.#reply()),
      isMine && button("Edit", () => this.#edit()),
      isMine && button("Delete", () => this.#delete()),
    );
    const words = element("p", { className: "text", dir: "auto" }, text);
    this.#body.replaceChildren(avatar(author), byline(this.#comment), words, actions);
  }

  /** @param {Written} written */
  #update({ delivered, comment }) {
    if (!delivered) tell(SAVED);
    else if (comment) this.#comment = comment;
    else this.element.remove();
    this.#draw();
  }

  async #like() {
    const { tracker } = this.#visit;
    const { id, liked } = this.#comment;
    // Upthread weighs a like against what its reader saw, so that has to arrive first.
    tracker.see(this.#body);
    await tracker.flush();
    const written = await api.like(id, !liked);
    const hadFocus = this.#body.contains(document.activeElement);
    this.#update(written);
    if (hadFocus) this.#body.querySelector("button")?.focus();
  }

  #reply() {
    if (!this.#visit.user) throw new Error("Choose a name first.");
    const cancel = () => this.#replyBox.replaceChildren();
    const form = composer({ label: "Write a reply", verb: "Post reply", cancel }, async (text) => {
      const { delivered, comment } = await api.post(text, this.#comment.id);
      if (!delivered) tell(SAVED);
      if (comment) this.#replies.prepend(comment);
      cancel();
    });
    if (!this.#replyBox.hasChildNodes()) this.#replyBox.append(form);
    this.#replyBox.querySelector("textarea")?.focus();
  }

  #edit() {
    const { id, text } = this.#comment;
    const options = { label: "Edit your comment", verb: "Save", text, cancel: () => this.#draw() };
    const form = composer(options, async (edited) => this.#update(await api.edit(id, edited)));
    this.#body.querySelector("footer")?.remove();
    this.#body.querySelector(".text")?.replaceWith(form);
    form.querySelector("textarea")?.focus();
  }

  async #delete() {
    if (confirm("Delete this comment?")) this.#update(await api.remove(this.#comment.id));
  }
}

/** @param {string} name */
function avatar(name) {
  const letters = [...name];
  const made = element("span", { className: "avatar", ariaHidden: "true" }, letters[0] ?? "");
  const hue = letters.reduce((sum, letter) => (sum * 31 + (letter.codePointAt(0) ?? 0)) % 360, 0);
  made.style.background = `oklch(0.56 0.11 ${hue})`;
  return made;
}

/** @param {Comment} comment */
function byline({ id, author, createdAt, editedAt, pinned, pending }) {
  const date = (/** @type {number} */ time) => new Date(time).toLocaleString();
  const permalink = `?comment=${encodeURIComponent(id)}`;
  return element(
    "header",
    {},
    element("bdi", { className: "author" }, author ?? ""),
    element("a", { href: permalink, title: date(createdAt) }, ago(createdAt)),
    editedAt !== null && element("span", { title: date(editedAt) }, "edited"),
    pinned && element("span", { className: "badge" }, "Pinned"),
    pending && element("span", { className: "badge" }, "Awaiting approval"),
  );
}
