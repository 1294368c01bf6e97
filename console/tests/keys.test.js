import assert from "node:assert/strict";
import { test } from "node:test";
import { becomes, button, card, order, shows, start } from "./harness/browser.js";
import { THREAD } from "./harness/events.js";
import { KEYS } from "./harness/server.js";

/** @import { Page } from "playwright-core" */

/**
 * @param {Page} page
 * @param {string} secret
 */
async function enter(page, secret) {
  await page.getByLabel("Key", { exact: true }).fill(secret);
  await page.keyboard.press("Enter");
}

test("a key is asked for until it is good enough, and kept by the tab alone", async (t) => {
  const { page, visit } = await start(t, { events: THREAD, keys: true });
  const refusal = page.getByRole("dialog").getByRole("alert");
  await visit("thread");
  await enter(page, "not-a-key");
  await shows(refusal, "That key was refused");
  await enter(page, KEYS.read);
  await shows(refusal, "scope");
  await enter(page, KEYS.admin);
  await becomes(() => order(card(page, "best")), ["a", "b", "c"]);

  await page.reload();
  await becomes(() => order(card(page, "best")), ["a", "b", "c"]);
  assert.deepEqual(await page.context().storageState(), { cookies: [], origins: [] });

  await button(page, "Forget key").click();
  await shows(page, "This server needs a key");
  assert.deepEqual(await order(page.locator("main")), []);
});

test("declining to give a key leaves a way to try again", async (t) => {
  const { page, visit } = await start(t, { keys: true });
  await visit("health");
  await button(page, "Cancel").click();
  await button(page, "Try again").click();
  await enter(page, KEYS.admin);
  await shows(page, "Revision 1");
});

test("the history names the key that saved a revision", async (t) => {
  const { page, visit } = await start(t, { keys: true });
  await visit("formulas?file=strategies/gravity.toml");
  await enter(page, KEYS.admin);
  await button(page, "Delete file").click();
  await button(page, "Save…").click();
  await button(page, "Save").click();
  await shows(page, "Revision 2 is in force.");
  await page.getByRole("link", { name: "History" }).click();
  await shows(page, "Saved by admin-key");
});
