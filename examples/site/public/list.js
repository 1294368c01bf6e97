// A list of comments with its "load more" button: the top level, or the replies to one comment.

import * as api from "./api.js";
import { CommentView } from "./comment.js";
import { button, element } from "./dom.js";

/** @import { Comment, User } from "../server/shapes.js" */
/** @import { Tracker } from "./tracker.js" */

/**
 * What all the lists on the page share.
 * @typedef {{ user: User | null, tracker: Tracker, focus: string }} Visit
 */

export class List {
  #visit;
  #token = "";
  #items = element("div", {});
  #more;
  /** @type {Set<string>} */
  #shown = new Set();

  /**
   * @param {Visit} visit
   * @param {string} parent Empty for the top level.
   */
  constructor(visit, parent) {
    this.#visit = visit;
    const loadMore = async () => {
      // The token remembers the order, and which comments have been served.
      const page = await api.page({ parent, token: this.#token });
      this.append(page.comments, page.more, page.servingId);
    };
    this.#more = parent ? button("More replies", loadMore) : button("Load more", loadMore, "wide");
    this.element = element("div", { className: parent ? "replies" : "" }, this.#items, this.#more);
  }

  /**
   * @param {Comment[]} comments
   * @param {string} token
   * @param {string} servingId
   */
  append(comments, token, servingId) {
    this.#items.append(...this.#draw(comments, servingId));
    this.#token = token;
    this.#more.hidden = !token;
  }

  /**
   * Shows what the reader has just written, where they will see it.
   * @param {Comment} comment
   */
  prepend(comment) {
    this.#items.prepend(...this.#draw([comment], null));
  }

  /**
   * A walk ends with the comments that were posted during it, so the reader's own come again.
   * @param {Comment[]} comments
   * @param {string | null} servingId
   */
  #draw(comments, servingId) {
    return comments
      .filter(({ id }) => !this.#shown.has(id))
      .map((comment) => {
        this.#shown.add(comment.id);
        const replies = new List(this.#visit, comment.id);
        replies.append(comment.replies, comment.moreReplies, servingId ?? "");
        return new CommentView(this.#visit, comment, replies, servingId).element;
      });
  }
}
