import assert from "node:assert/strict";
import { test } from "node:test";
import { arrows, becomes, button, card, order, shows, start } from "./harness/browser.js";
import { THREAD, TOPIC } from "./harness/events.js";

/** @import { Page } from "playwright-core" */

const BEST = "strategies/best.toml";
const REVERSED = 'score = "-likes"\n';

/** @param {Page} page */
const editor = (page) => page.getByRole("textbox", { name: /^Text of / });

/** @param {Page} page */
const confirmSave = (page) => button(page.getByRole("dialog"), "Save").click();

test("an edit moves the preview, is served once saved, and can be rolled back", async (t) => {
  const { server, page, visit } = await start(t, { events: THREAD });
  const original = server.read(BEST);
  const preview = card(page, "Preview");
  await visit("formulas");
  await becomes(() => order(preview), ["a", "b", "c"]);

  await editor(page).fill(REVERSED);
  await becomes(() => order(preview), ["c", "b", "a"]);
  assert.deepEqual(await arrows(preview), ["Up 2", "Same place", "Down 2"]);
  assert.deepEqual(await server.served(TOPIC), ["a", "b", "c"]);

  await button(page, "Save…").click();
  await page.getByLabel("Note for the history").fill("Give the least liked a turn");
  assert.deepEqual(await page.locator("dialog ins").allTextContents(), ['+score = "-likes"']);
  await confirmSave(page);
  await shows(page, "Revision 2 is in force.");
  assert.deepEqual(await server.served(TOPIC), ["c", "b", "a"]);
  assert.equal(server.read(BEST), REVERSED);
  await shows(page, "No unsaved edits.");

  await page.getByRole("link", { name: "Thread", exact: true }).click();
  await becomes(() => order(card(page, "best")), ["c", "b", "a"]);

  await visit("formulas?view=history");
  await shows(page, "Give the least liked a turn");
  await button(page, "Roll back to revision 1").click();
  await button(page.getByRole("dialog"), "Roll back").click();
  await shows(page, "Revision 3 is in force.");
  assert.deepEqual(await server.served(TOPIC), ["a", "b", "c"]);
  assert.equal(server.read(BEST), original);
});

test("a fault is shown at its line, and can't be saved", async (t) => {
  const { page, visit } = await start(t, { events: THREAD });
  await visit("formulas");
  await editor(page).fill('description = "A slip"\nscore = "lieks"\n');
  await shows(page, "did you mean `likes`?");
  assert.equal(await page.locator(".faulty").textContent(), 'score = "lieks"');
  assert.ok(await button(page, "Save…").isDisabled());

  await editor(page).fill(REVERSED);
  await shows(page, "No faults. 1 file to save.");
  assert.ok(await button(page, "Save…").isEnabled());
});

test("a save is refused if the folder has changed, until it is reviewed again", async (t) => {
  const { server, page, visit } = await start(t, { events: THREAD });
  const theirs = 'score = "length"\n';
  await visit("formulas");
  await editor(page).fill(REVERSED);
  await page.keyboard.press("Control+s");
  await page.getByRole("dialog").waitFor();
  server.write(BEST, theirs);

  await confirmSave(page);
  await shows(page, "The folder changed meanwhile");
  assert.equal(server.read(BEST), theirs);
  assert.deepEqual(await page.locator("dialog del").allTextContents(), ['-score = "length"']);

  await page.getByRole("checkbox").check();
  await confirmSave(page);
  await shows(page, /Revision \d is in force/);
  assert.equal(server.read(BEST), REVERSED);
});

test("a server with no folder hands back the files to commit", async (t) => {
  const { server, page, visit } = await start(t, { events: THREAD, folder: false });
  await visit("formulas");
  await editor(page).fill(REVERSED);
  await button(page, "Save…").click();
  await confirmSave(page);
  const files = page.getByRole("dialog", { name: "Commit these files" });
  assert.equal(await files.locator("pre").textContent(), REVERSED);
  assert.deepEqual(await server.served(TOPIC), ["a", "b", "c"]);
});

test("a draft outlasts a reload, until it is discarded", async (t) => {
  const { server, page, visit } = await start(t, { events: THREAD });
  await visit("formulas");
  await editor(page).fill(REVERSED);
  await page.reload();
  assert.equal(await editor(page).inputValue(), REVERSED);
  await button(page, "Discard edit").click();
  assert.equal(await editor(page).inputValue(), server.read(BEST));
});

test("a new strategy is written from the reference, and previewed against the default", async (t) => {
  const { server, page, visit } = await start(t, { events: THREAD });
  await visit("formulas");
  await button(page, "New strategy…").click();
  await page.getByRole("dialog").getByLabel("Name").fill("wordy");
  await button(page, "Create").click();
  await page.getByRole("heading", { name: "strategies/wordy.toml" }).waitFor();

  await editor(page).fill('score = "');
  await button(card(page, "Reference"), "length").click();
  await page.keyboard.type('"');
  await becomes(() => order(card(page, "Preview")), ["c", "b", "a"]);
  await shows(page, "2 of 3 comments change places from best");

  await button(page, "Save…").click();
  await confirmSave(page);
  await shows(page, "Revision 2 is in force.");
  assert.equal(server.read("strategies/wordy.toml"), 'score = "length"');
});
