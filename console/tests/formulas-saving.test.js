// No edit is lost without a warning.
import assert from "node:assert/strict";
import { test } from "node:test";
import { becomes, button, doubleClick, loseAnswer, shows, start } from "./harness/browser.js";

/** @import { Page } from "playwright-core" */
/** @import { Server } from "./harness/server.js" */

const BEST = "strategies/best.toml";
const CHANGED = "The folder changed meanwhile";

/** The file, with a description and a score on lines that touch. */
const text = (description = "First", score = "likes") =>
  `description = "${description}"\nscore = "${score}"\n`;
const files = { [BEST]: text() };

/** @param {Page} page */
const editor = (page) => page.getByRole("textbox", { name: /^Text of / });

/** @param {Page} page */
const agree = (page, label = "Save") => button(page.getByRole("dialog"), label);

/** @param {Server} server */
const revision = async (server) =>
  (await server.call("PolicyService/GetPolicyStatus", {})).revision;

/**
 * Saves as someone else would.
 * @param {Server} server
 * @param {string} path
 * @param {string} text
 */
async function saveAs(server, path, text, note = "") {
  const { etag } = await server.call("PolicyService/GetPolicy", {});
  await server.call("PolicyService/SavePolicy", { edits: [{ path, text }], etag, note });
}

test("two people's edits of different lines merge, and a lost answer saves once", async (t) => {
  const { server, page, visit, open } = await start(t, { files, split: true });
  const other = await open();
  await Promise.all([visit("formulas"), other.visit("formulas")]);
  await editor(page).fill(text("Mine"));
  await editor(other.page).fill(text("First", "replies"));
  await button(other.page, "Save…").click();
  await agree(other.page).click();
  await shows(other.page, "Revision 2 is in force.");

  await button(page, "Save…").click();
  await shows(page, "Their change is kept.");
  await loseAnswer(page, "PolicyService/SavePolicy");
  await agree(page).click();
  await shows(page, "The server can't be reached.");
  await agree(page).click();
  await shows(page, "Revision 3 is in force.");
  assert.equal(server.read(BEST), text("Mine", "replies"));
  await becomes(() => editor(page).inputValue(), text("Mine", "replies"));
  await shows(page, "No unsaved edits.");
});

test("no number of presses on Save replaces someone else's line", async (t) => {
  const { server, page, visit } = await start(t, { files });
  await visit("formulas");
  await editor(page).fill(text("First", "length"));
  await page.keyboard.press("Control+s");
  await page.getByRole("dialog").waitFor();
  await saveAs(server, BEST, text("First", "replies"));

  await doubleClick(agree(page), () => shows(page, CHANGED));
  await agree(page).click();
  // The browser turns the press away, and points at the box.
  await page.locator("[type=checkbox]:focus").waitFor();
  assert.equal(server.read(BEST), text("First", "replies"));
  assert.deepEqual(await page.locator("dialog del").allTextContents(), ['-score = "replies"']);

  await page.getByLabel("Replace their lines with mine").check();
  await agree(page).click();
  await shows(page, "Revision 3 is in force.");
  assert.equal(server.read(BEST), text("First", "length"));
});

test("what is typed during a slow save stays, as a draft of the saved text", async (t) => {
  const { server, page, visit } = await start(t, { files });
  /** @type {(value?: unknown) => void} */
  let release = () => {};
  const released = new Promise((resolve) => {
    release = resolve;
  });
  await page.route("**/*/SavePolicy", (route) => released.then(() => route.continue()));
  await visit("formulas");
  await editor(page).fill(text("Second"));
  await button(page, "Save…").click();
  await agree(page).click();
  await page.keyboard.press("Escape");
  await editor(page).fill(text("Third"));
  release();

  await shows(page, "Revision 2 is in force.");
  await shows(page, "No faults. 1 file to save.");
  assert.equal(server.read(BEST), text("Second"));
  assert.equal(await editor(page).inputValue(), text("Third"));
  await button(page, "Save…").click();
  await agree(page).click();
  await shows(page, "Revision 3 is in force.");
});

test("leaving warns of a draft, a new tab is offered it, and a discard can be undone", async (t) => {
  const { page, visit } = await start(t, { files });
  await visit("formulas");
  await editor(page).fill(text("Mine"));
  await shows(page, "No faults. 1 file to save.");
  /** @type {string[]} */
  const asked = [];
  page.on("dialog", (dialog) => asked.push(dialog.type()) && dialog.accept());
  await page.reload();
  assert.equal(await editor(page).inputValue(), text("Mine"));
  assert.deepEqual(asked, ["beforeunload"]);

  // Like a duplicated tab, it starts with a copy of the first one's session.
  const opened = page.waitForEvent("popup");
  await page.evaluate(() => void window.open(location.href));
  const copy = await opened;
  await button(copy, `Continue ${BEST} here`).click();
  await becomes(() => editor(copy).inputValue(), text("Mine"));

  await doubleClick(button(copy, "Discard edit"), () => shows(copy, "was discarded"));
  assert.equal(await editor(copy).inputValue(), text());
  await button(copy, "Undo").click();
  await becomes(() => editor(copy).inputValue(), text("Mine"));
});

test("a rollback says what it undoes, also of what is saved meanwhile, and counts once", async (t) => {
  const { server, page, visit } = await start(t, { files });
  await saveAs(server, BEST, text("Second"), "Describe it");
  await visit("formulas?view=history");
  await button(page, "Roll back to revision 1").click();
  await shows(page, "This undoes 1 revision");
  const phrases = Array.from({ length: 9000 }, (_, n) => `phrase${n}\n`).join("");
  await saveAs(server, "words/new.txt", phrases, "Fight spam");

  await doubleClick(agree(page, "Roll back"), () => shows(page, CHANGED));
  for (const said of [
    "by (no key): Fight spam",
    "It deletes words/new.txt.",
    `It reverts ${BEST}.`,
  ]) {
    await shows(page.getByRole("dialog"), said);
  }
  await button(page.getByRole("dialog"), "Show more lines").click();
  await shows(page, "-phrase500");
  assert.equal(await revision(server), 3);

  await page.getByRole("checkbox").check();
  await loseAnswer(page, "PolicyService/RollBackPolicy");
  await agree(page, "Roll back").click();
  await shows(page, "The server can't be reached.");
  await agree(page, "Roll back").click();
  await shows(page, "Revision 4 is in force.");
  assert.deepEqual([server.read(BEST), await revision(server)], [text(), 4]);
});
