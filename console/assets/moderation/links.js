import { href } from "../router.js";

/** @param {string} [user] */
export function userAddress(user) {
  return href("moderation", { view: "user", user });
}

/** @param {{ topicId?: string, commentId?: string }} comment */
export function commentAddress({ topicId, commentId }) {
  return href("moderation", { view: "comment", topic: topicId, comment: commentId });
}

/**
 * The comment in its thread. If only its author can see it, the thread is viewed as they do.
 * @param {Api.FoundCommentJson} comment
 */
export function threadAddress({ topicId, commentId, authorId, status, authorStanding }) {
  const isPrivate = status === "STATUS_PENDING" || authorStanding === "STANDING_BANNED";
  return href("thread", { topic: topicId, comment: commentId, viewer: isPrivate ? authorId : "" });
}
