import { h } from "../dom.js";
import { href } from "../router.js";

/** @param {string} userId */
export function ledgerLink(userId, label = userId) {
  return h("a", { href: href("boards", { view: "ledger", user: userId }) }, h("bdi", label));
}

/** @param {string} topicId */
export function threadLink(topicId, label = topicId) {
  return h("a", { href: href("thread", { topic: topicId }) }, h("bdi", label));
}
