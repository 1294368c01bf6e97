import { becomes } from "./browser.js";

/** @import { Server } from "./server.js" */

/**
 * Appeals against a user's first action, once their ledger allows it.
 * @param {Server} server
 * @param {string} userId
 * @param {string} text
 */
export async function appeal(server, userId, text) {
  const first = async () => (await server.call("LedgerService/GetLedger", { userId })).lines?.[0];
  await becomes(async () => (await first())?.canAppeal, true);
  await server.call("LedgerService/Appeal", { userId, actionId: (await first()).actionId, text });
}
