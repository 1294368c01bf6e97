import { call } from "../api.js";
import { h } from "../dom.js";
import { hasCode } from "../error.js";
import { commentAddress } from "../moderation/links.js";
import { byline, commentText } from "../ui/comment.js";
import { card } from "../ui/controls.js";
import { notice } from "../ui/notice.js";

/**
 * The comment that the address names, below those that it answers.
 * @param {Api.List} list
 * @param {string} commentId
 * @param {AbortSignal} signal
 */
export async function linkedComment(list, commentId, signal) {
  if (!commentId) return undefined;
  const request = {
    ...list,
    focusCommentId: commentId,
    pageSize: 1,
    includeText: true,
    fresh: true,
  };
  /** @type {Api.ListCommentsResponseJson} */
  const page = await call("RerankService/ListComments", request, signal).catch((error) => {
    if (hasCode(error, "not_found")) return {};
    throw error;
  });
  const path = pathTo(commentId, page.comments);
  const link = h("a", { href: commentAddress({ ...list, commentId }) }, "Open it in Moderation");
  if (!path.length) return notice("info", "This reader can't see the linked comment", link);
  const rows = path.map((comment) =>
    h(
      "li.entry",
      { class: comment.commentId === commentId && "linked" },
      h("div.place", comment.parentId && "↳"),
      h("div", byline(comment), commentText(comment)),
    ),
  );
  return card("Linked comment", link, h("ol.list", rows));
}

/**
 * @param {string} id
 * @param {Api.RankedCommentJson[]} [comments]
 * @returns {Api.RankedCommentJson[]}
 */
function pathTo(id, comments = []) {
  for (const comment of comments) {
    const below = pathTo(id, comment.replies);
    if (below.length || comment.commentId === id) return [comment, ...below];
  }
  return [];
}
