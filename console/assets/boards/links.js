import { h } from "../dom.js";
import { href } from "../router.js";

/**
 * @param {string} userId
 * @param {string} [label]
 * @param {{ board?: string, period?: string, channel?: string }} [list] Narrows the ledger to it.
 */
export function ledgerLink(userId, label = userId, list = {}) {
  const address = href("boards", { view: "ledger", user: userId, ...list });
  return h("a", { href: address }, h("bdi", label));
}

/** @param {string} topicId */
export function threadLink(topicId, label = topicId) {
  return h("a", { href: href("thread", { topic: topicId }) }, h("bdi", label));
}
