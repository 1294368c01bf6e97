import { h } from "../dom.js";
import { count } from "../format.js";
import { movement } from "../ui/comment.js";
import { card } from "../ui/controls.js";
import { empty } from "../ui/notice.js";
import { degraded, region } from "../ui/region.js";
import { entry } from "./entry.js";
import { linkedComment } from "./linked.js";
import { hiddenTopic } from "./status.js";
import { PAGE_SIZE, Walk } from "./walk.js";

// How far the left list is read past what is shown, to find where the right one's comments stand.
const LOOK_AHEAD = 4 * PAGE_SIZE;

/**
 * Two orders of one topic, side by side.
 * @param {{ topic: string, comment: string, viewer: string, visitor: string, left: string, right: string }} choices Read at each load.
 * @param {AbortSignal} signal
 */
export function comparison(choices, signal) {
  let shown = PAGE_SIZE;
  /** @type {{ left?: Walk, right?: Walk }} */
  let drawn = {};

  const { element, reload } = region({
    signal,
    what: "the comments",
    async load(signal) {
      const list = { topicId: choices.topic, viewerId: choices.viewer, visitorId: choices.visitor };
      const left = new Walk({ ...list, strategy: choices.left }, signal);
      const right = new Walk({ ...list, strategy: choices.right }, signal);
      await Promise.all([left.reach(shown + LOOK_AHEAD), right.reach(shown)]);
      await Promise.all([left.reopen(drawn.left), right.reopen(drawn.right)]);
      return { left, right, linked: await linkedComment(left.list, choices.comment, signal) };
    },
    draw({ left, right, linked }) {
      drawn = { left, right };
      const hidden = hiddenTopic(left.firstPage.topicStatus);
      if (!left.comments.length) {
        return [
          linked,
          hidden || empty("No comments", "This topic has none that this reader can see."),
        ];
      }
      const total = Math.max(left.firstPage.totalSize ?? 0, left.comments.length);
      const against = `Arrows show the change from ${nameOf(left)}`;
      return [
        hidden,
        linked,
        degraded(left.firstPage.degraded ?? right.firstPage.degraded),
        h("div.columns", column(left, whyServed(left)), column(right, against, left)),
        h(
          "div.more",
          h("span.muted", `${count(Math.min(shown, total))} of ${count(total)} at the top level`),
          left.hasMoreThan(shown) &&
            h("button", { "data-focus": "more", onclick: showMore }, "Show more"),
        ),
      ];
    },
  });

  function showMore() {
    shown += PAGE_SIZE;
    reload();
  }

  /**
   * @param {Walk} walk
   * @param {string} remark
   * @param {Walk} [baseline]
   * @returns {HTMLElement}
   */
  function column(walk, remark, baseline) {
    const entries = walk.comments.slice(0, shown).map((comment, place) => {
      const arrow = baseline && arrowFrom(baseline, comment, place);
      return entry({ walk, comment, place, arrow, side: baseline ? "right" : "left", reload });
    });
    return card(nameOf(walk), h("span.muted", remark), h("ol.list", entries));
  }

  /** @param {Event} event */
  function markTwins({ target }) {
    const id = target instanceof Element && target.closest(".entry")?.getAttribute("data-comment");
    for (const one of element.querySelectorAll("[data-comment]")) {
      one.classList.toggle("twin", one.getAttribute("data-comment") === id);
    }
  }
  for (const kind of ["pointerover", "pointerleave", "focusin"]) {
    element.addEventListener(kind, markTwins);
  }

  function restart() {
    shown = PAGE_SIZE;
    drawn = {};
    reload();
  }

  return { element, reload, restart };
}

/**
 * @param {Walk} baseline
 * @param {Api.RankedCommentJson} comment
 * @param {number} place
 */
function arrowFrom({ comments, ended }, { commentId }, place) {
  const before = comments.findIndex((one) => one.commentId === commentId);
  if (before >= 0) return movement(before - place);
  // A list that was read to its end can lack only a comment posted between the two reads.
  return !ended && movement(comments.length - place, true);
}

/** @param {Walk} walk */
function nameOf({ firstPage: { strategy = "", assignment } }) {
  return assignment?.interleavedWith ? `${strategy} and ${assignment.interleavedWith}` : strategy;
}

/** @param {Walk} walk */
function whyServed({ list, firstPage: { assignment } }) {
  if (list.strategy) return "Chosen here, outside any experiment";
  if (!assignment) return "Served by default";
  if (assignment.interleavedWith) return `Interleaved by ${assignment.experiment}`;
  return `Served by ${assignment.experiment}${assignment.arm ? "" : ", as its control"}`;
}
