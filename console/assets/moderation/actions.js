/**
 * @typedef {object} Choice
 * @property {string} label
 * @property {string} key Its shortcut.
 * @property {(comment: Api.FoundCommentJson) => Api.ModerationActionJson | undefined} actionOn
 *   What it would do to a comment, if anything.
 */

/** @type {Choice} */
export const UNDO = { label: "Undo", key: "u", actionOn: ({ undo }) => undo };

/** In the order of their buttons. */
export const CHOICES = [
  choice("Approve", "a", "MODERATION_ACTION_APPROVE"),
  choice("Dismiss reports", "s", "MODERATION_ACTION_DISMISS_REPORTS"),
  choice("Delete", "d", "MODERATION_ACTION_DELETE"),
  choice("Restore", "r", "MODERATION_ACTION_RESTORE"),
  UNDO,
];

/**
 * @param {string} label
 * @param {string} key
 * @param {Api.ModerationActionJson} action
 * @returns {Choice}
 */
function choice(label, key, action) {
  return { label, key, actionOn: ({ actions = [] }) => actions.find((one) => one === action) };
}
