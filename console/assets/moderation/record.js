import { h } from "../dom.js";
import { time } from "../ui/comment.js";

/** @type {Record<Api.ModerationActionJson, string>} */
const DONE = {
  MODERATION_ACTION_UNSPECIFIED: "Decided",
  MODERATION_ACTION_APPROVE: "Approved",
  MODERATION_ACTION_HOLD: "Made pending",
  MODERATION_ACTION_DELETE: "Deleted",
  MODERATION_ACTION_RESTORE: "Restored",
  MODERATION_ACTION_DISMISS_REPORTS: "Reports dismissed",
  MODERATION_ACTION_REOPEN_REPORTS: "Reports reopened",
  MODERATION_ACTION_PIN: "Pinned",
  MODERATION_ACTION_UNPIN: "Unpinned",
  MODERATION_ACTION_BAN: "Banned",
  MODERATION_ACTION_LIFT_BAN: "Ban lifted",
};

/**
 * Who decided what, when and why.
 * @param {Api.DecisionRecordJson} record
 * @param {Api.FoundCommentJson} [comment] Its subject as it is now.
 */
export function recordLine(record, comment) {
  const { action = "MODERATION_ACTION_UNSPECIFIED", key, time: when, reason } = record;
  const isOutdated = Date.parse(comment?.editTime ?? "") > Date.parse(when ?? "");
  return h(
    "span.record",
    `${DONE[action]} by `,
    h("bdi", key),
    when && [", ", time(when)],
    reason && [": ", h("bdi", reason)],
    isOutdated && [". ", h("b", "Edited since")],
  );
}

/** A box for why a decision is made. */
export function reasonInput() {
  // The limit is 256 bytes, and a character takes up to three.
  return h("input", { maxlength: 85, placeholder: "Optional", autocomplete: "off" });
}
