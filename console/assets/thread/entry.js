import { publish } from "../api.js";
import { fill, h } from "../dom.js";
import { count, plural } from "../format.js";
import { byline, commentText, scoreOf, votes } from "../ui/comment.js";
import { ask } from "../ui/dialog.js";
import { pagedList } from "../ui/paged.js";
import { region } from "../ui/region.js";
import { actionButton, toast } from "../ui/toast.js";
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
    await publish({ topicId, pin: { commentId, pinned: !pinned } });
    toast(pinned ? "Unpinned." : "Pinned. It now leads in every strategy.");
    await reload();
  }

  async function remove() {
    const done = await ask({
      title: "Delete this comment?",
      body: [
        h("blockquote", commentText(comment)),
        h("p", "Its replies stay. You can restore it from its author's comments in Moderation."),
      ],
      action: "Delete",
      danger: true,
      run: () => publish({ topicId, status: { commentId, status: "STATUS_DELETED" } }),
    });
    if (!done) return;
    toast("Deleted.");
    await reload();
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
 * @param {Entry} parent
 * @param {HTMLElement} holder
 */
function repliesToggle(parent, holder) {
  const { threadReplyCount, replyCount, placeholder } = parent.comment;
  const total = threadReplyCount || replyCount;
  if (!total && !placeholder) return false;
  const toggle = h("button.link", total ? plural(total, "reply", "replies") : "Replies", {
    "aria-expanded": "false",
    onclick() {
      const open = toggle.ariaExpanded === "false";
      toggle.ariaExpanded = String(open);
      fill(holder, open && repliesTo(parent));
    },
  });
  return toggle;
}

/** @param {Entry} parent */
function repliesTo({ walk: { list, signal }, comment, side, reload }) {
  const walk = new Walk(list, signal, comment.commentId);
  let shown = 0;

  async function next() {
    await walk.reach(shown + PAGE_SIZE);
    const items = [...walk.comments.entries()].slice(shown);
    shown = walk.comments.length;
    return { items, token: walk.ended ? "" : "more" };
  }

  return region({
    signal,
    what: "the replies",
    load: next,
    draw: (first) =>
      pagedList(first, next, ([place, comment]) => entry({ walk, comment, place, side, reload })),
  }).element;
}
