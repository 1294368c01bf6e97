import { call } from "../api.js";
import { h } from "../dom.js";
import { commentText } from "../ui/comment.js";
import { empty } from "../ui/notice.js";
import { listCard, pagedList } from "../ui/paged.js";
import { commentAddress, userAddress } from "./links.js";
import { recordLine } from "./record.js";

/**
 * The audit log, or one comment's or user's part of it.
 * @param {string} title
 * @param {Api.ListDecisionsRequestJson} request
 * @param {AbortSignal} signal
 */
export function auditCard(title, request, signal) {
  return listCard({
    signal,
    title,
    order: "Latest first",
    what: "the decisions",
    async read(signal, pageToken) {
      const page = await call("ModerationService/ListDecisions", { ...request, pageToken }, signal);
      const items = (page.decisions ?? []).map((record) => ({
        record,
        comment: page.comments?.find(
          ({ topicId, commentId }) => topicId === record.topicId && commentId === record.commentId,
        ),
      }));
      return { items, token: page.nextPageToken };
    },
    none: () =>
      empty("No decisions", "What moderators decide here is listed with its key and reason."),
    draw: (first, next) =>
      pagedList(first, next, ({ record, comment }) =>
        h(
          "li.decision",
          recordLine(record, comment),
          !request.commentId && subject(record, comment),
        ),
      ),
  });
}

/**
 * @param {Api.DecisionRecordJson} record
 * @param {Api.FoundCommentJson} [comment]
 */
function subject({ topicId, userId }, comment) {
  const user = userId && h("a", { href: userAddress(userId) }, h("bdi", userId));
  if (!topicId) return h("div.facts", user || "A user who is now erased");
  if (!comment) return h("div.facts", "A comment that is now purged or erased");
  return [
    h("blockquote", commentText(comment)),
    h("div.facts", user, h("a", { href: commentAddress(comment) }, "Open, or undo")),
  ];
}
