import { fill, h } from "../dom.js";
import { count, plural } from "../format.js";
import { byline, commentText, scoreOf, votes } from "../ui/comment.js";
import { actionButton } from "../ui/toast.js";
import { askToDelete, togglePin } from "./decisions.js";
import { explain } from "./explanation.js";
import { PAGE_SIZE, Walk } from "./walk.js";

/**
 * @typedef {object} Entry
 * @property {Walk} walk The list that holds it.
 * @property {Api.RankedCommentJson} comment
 * @property {number} place From 0.
 * @property {Child} [arrow]
 * @property {string} side
 * @property {() => Promise<void>} reload Reads both lists again.
 */

/**
 * A comment in its list, with what can be done to it.
 * @param {Entry} one
 * @returns {HTMLElement}
 */
export function entry(one) {
  const { walk, comment, place, arrow, side, reload } = one;
  const { commentId, pinned, placeholder } = comment;
  const { topicId } = walk.list;
  const replies = h("div.replies");

  /**
   * @param {string} label
   * @param {() => unknown} work
   */
  const button = (label, work) =>
    actionButton(
      { class: "quiet", "data-focus": `${side} ${work.name} ${commentId}` },
      label,
      work,
    );

  function why() {
    explain(walk.list, comment, walk.comments[place ? place - 1 : 1], place ? "above" : "below");
  }

  async function pin() {
    await togglePin(topicId, comment);
    await reload();
  }

  async function remove() {
    if (await askToDelete(topicId, comment)) await reload();
  }

  return h(
    "li",
    h(
      "div.entry",
      { "data-comment": commentId },
      h("div.place", h("b", count(place + 1)), arrow),
      h(
        "div",
        byline(comment, scoreOf(comment)),
        commentText(comment),
        h(
          "div.facts",
          votes(comment),
          repliesToggle(one, replies),
          h(
            "div.actions",
            button("Explain", why),
            !placeholder && [button(pinned ? "Unpin" : "Pin", pin), button("Delete", remove)],
          ),
        ),
      ),
    ),
    replies,
  );
}

/**
 * Opens and closes its replies, and draws them now if they are open.
 * @param {Entry} parent
 * @param {HTMLElement} holder
 */
function repliesToggle({ walk: { list, signal, open }, comment, side, reload }, holder) {
  const { commentId = "", threadReplyCount, replyCount, placeholder } = comment;
  const total = threadReplyCount || replyCount;
  if (!total && !placeholder) return false;

  /** @param {Walk} walk */
  async function showMore(walk) {
    await walk.reach(walk.comments.length + PAGE_SIZE);
    open.set(commentId, walk);
    draw();
  }

  function draw() {
    const walk = open.get(commentId);
    toggle.ariaExpanded = String(Boolean(walk));
    if (!walk) return fill(holder);
    const entries = walk.comments.map((comment, place) =>
      entry({ walk, comment, place, side, reload }),
    );
    const more = actionButton({ "data-focus": `${side} more ${commentId}` }, "Show more", () =>
      showMore(walk),
    );
    fill(holder, h("ol.list", entries), !walk.ended && h("div.more", more));
  }

  const label = total ? plural(total, "reply", "replies") : "Replies";
  const toggle = actionButton({ class: "link" }, label, () =>
    open.delete(commentId) ? draw() : showMore(new Walk(list, signal, commentId)),
  );
  draw();
  return toggle;
}
