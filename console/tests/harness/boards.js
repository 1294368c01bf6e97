import { comment } from "./events.js";

/** @import { Page } from "playwright-core" */
/** @import { Server } from "./server.js" */

export const BOARDS = `
[boards.ever]
description = "Most points ever"
of = "users"

[boards.weekly]
of = "users"
period = "week"
close_after = "24h"

[boards.read]
of = "topics"
score = "views"

[rules.comment]
points = "3"
daily_cap = 5

[rules.prize]
points = "signal.size"

[fair_play]
quality = "length >= 5"
accounts_per_device = 3
`;
export const files = { "boards.toml": BOARDS };

/**
 * @param {string} userId
 * @param {number} size
 */
export const prize = (userId, size) => ({ award: { userId, action: "prize", signals: { size } } });

/**
 * One comment by each user, all from one device.
 * @param {string[]} users
 */
export const crowd = (users) =>
  users.map((user) => ({ ...comment(user, user, `Words of ${user}`), device: "kiosk" }));

/**
 * The parts of each row, as text.
 * @param {Page} page
 * @param {string} selector
 */
export const rows = (page, selector) =>
  page
    .locator(selector)
    .evaluateAll((rows) => rows.map((row) => [...row.children].map((part) => part.textContent)));

/**
 * Gives a reason in the open dialog, and agrees by keyboard.
 * @param {Page} page
 * @param {string} reason
 */
export async function agree(page, reason) {
  await page.getByRole("dialog").getByLabel("Reason").fill(reason);
  await page.keyboard.press("Enter");
}

/**
 * What each audit record says was changed, latest first.
 * @param {Server} server
 */
export async function audited(server) {
  /** @type {Api.ListAuditResponseJson} */
  const { records = [] } = await server.call("BoardAdminService/ListAudit", {});
  return records.map(({ change }) => change);
}
