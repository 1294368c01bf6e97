import assert from "node:assert/strict";
import { test } from "node:test";
import {
  becomes,
  button,
  card,
  doubleClick,
  doubleTap,
  loseAnswer,
  PHONE,
  shows,
  start,
} from "./harness/browser.js";
import { comment, report, THREAD, TOPIC } from "./harness/events.js";
import { KEYS } from "./harness/server.js";

/** @import { Page } from "playwright-core" */
/** @import { Server } from "./harness/server.js" */

const PENDING = [...THREAD, comment("p", "pat", "Is this allowed?", { pending: true })];

/**
 * @param {Page} page
 * @param {string} text
 */
const row = (page, text) => page.locator(".queued").filter({ hasText: text });

/** @param {Page} page */
const texts = (page) => page.locator(".queued .text").allTextContents();

/** @param {Page} page */
const places = (page) =>
  page
    .locator(".choices button")
    .evaluateAll((all) => all.map((one) => JSON.stringify(one.getBoundingClientRect())));

/**
 * The audit log's actions, earliest first.
 * @param {Server} server
 */
async function audited(server) {
  /** @type {Api.ListDecisionsResponseJson} */
  const { decisions = [] } = await server.call("ModerationService/ListDecisions", {
    pageSize: 100,
  });
  return decisions.map(({ action }) => action?.replace("MODERATION_ACTION_", "")).reverse();
}

/**
 * @param {number} length
 * @param {string} author
 */
function waiting(length, author) {
  return Array.from({ length }, (_, place) =>
    comment(`${author}${place}`, author, `Number ${place} by ${author}.`, { pending: true }),
  );
}

test("a double click is one decision, no button moves, and Undo doesn't publish", async (t) => {
  const { server, page, visit } = await start(t, { events: [...PENDING, ...waiting(1, "kim")] });
  const pat = row(page, "Is this allowed?");
  await visit("moderation");
  await pat.waitFor();
  const before = await places(page);
  await doubleClick(button(pat, "Delete"), () => shows(pat, "Deleted by"));
  assert.deepEqual(await places(page), before);

  await doubleClick(button(pat, "Undo"), () => shows(pat, "Restored by"));
  assert.deepEqual(await server.served(TOPIC), ["a", "b", "c"]);
  await button(pat, "Approve").click();
  await shows(pat, "Approved by");
  assert.deepEqual(await audited(server), ["DELETE", "RESTORE", "APPROVE"]);
  await shows(page.getByRole("navigation", { name: "Views" }), "Pending 1");
  await button(page, "Refresh").click();
  await becomes(() => texts(page), ["Number 0 by kim."]);
});

test("a double tap on a phone is one decision", async (t) => {
  const { server, page, visit } = await start(t, { events: PENDING, device: PHONE });
  await visit("moderation");
  await button(page, "Approve").scrollIntoViewIfNeeded();
  const before = await places(page);
  await doubleTap(button(page, "Approve"), () => shows(page, "Approved by"));
  assert.deepEqual(await places(page), before);
  await button(page, "Undo").click();
  await shows(page, "Made pending by");
  assert.deepEqual(await audited(server), ["APPROVE", "HOLD"]);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
});

test("of two people who decide one comment, the second is told and shown its state", async (t) => {
  const { server, page, visit, open } = await start(t, { events: PENDING, split: true });
  const other = await open();
  await Promise.all([visit("moderation"), other.visit("moderation")]);
  await button(other.page, "Approve").waitFor();
  await page.getByLabel("Reason").fill("Off topic");
  await button(page, "Delete").click();
  await shows(page, "Deleted by");

  await button(other.page, "Approve").click();
  await shows(other.page.getByRole("alert"), "It was decided on meanwhile");
  await shows(other.page, /Deleted by .*: Off topic/);
  assert.deepEqual(await server.served(TOPIC), ["a", "b", "c"]);
});

test("a decision whose answer was lost counts once when it is pressed again", async (t) => {
  const { server, page, visit } = await start(t, { events: PENDING, split: true });
  await visit("moderation");
  await loseAnswer(page, "ModerationService/Decide");
  await button(page, "Approve").click();
  await shows(page, "The server can't be reached.");
  await button(page, "Approve").click();
  await shows(page, "Approved by");
  assert.equal(await page.getByRole("alert").count(), 0);
  assert.deepEqual(await audited(server), ["APPROVE"]);
});

test("an edit, the rest of a long text and new reports are shown before they are covered", async (t) => {
  const long = comment("long", "lou", `${"Fine words. ".repeat(500)}Cheap pills`, {
    pending: true,
  });
  const { server, page, visit } = await start(t, { events: [...PENDING, long, report("p", "u1")] });
  const [pat, lou] = [row(page, "pat"), row(page, "Fine words")];
  await visit("moderation");
  await pat.waitFor();
  await server.publish([comment("p", "pat", "Buy followers", { pending: true })]);
  await button(pat, "Approve").click();
  await shows(pat, "It was edited meanwhile.");
  await shows(pat, "Buy followers");

  await server.publish([report("p", "u2")]);
  await button(pat, "Dismiss reports").click();
  await shows(pat, "2 reports");

  await button(lou, "Approve").click();
  await shows(lou, "Cheap pills");
  assert.deepEqual(await audited(server), []);
  await button(lou, "Approve").click();
  await shows(lou, "Approved by");
  await shows(lou, "Cheap pills");
});

test("the most reported comes first, and a dismissal can be undone after a reload", async (t) => {
  const events = [...THREAD, report("a", "u1"), report("b", "u1"), report("b", "u2")];
  const { page, visit } = await start(t, { events });
  await visit("moderation?view=reported");
  await becomes(() => texts(page), ["Tickets cost too much.", "The sleeper was full."]);
  await button(row(page, "Tickets"), "Dismiss reports").click();
  await shows(page, "Reports dismissed by");

  await visit("moderation?view=audit");
  await page.getByRole("link", { name: "Open, or undo" }).click();
  await button(page, "Undo").click();
  await shows(page, "2 reports");
  await shows(card(page, "History"), "Reports reopened by");
});

test("a guest's deleted comment is restored to pending, and a withdrawn one says so", async (t) => {
  const deletion = (/** @type {object} */ more) => ({
    topicId: TOPIC,
    status: { status: "STATUS_DELETED", ...more },
  });
  const events = [
    ...THREAD,
    comment("g", "", "From a guest", { pending: true }),
    deletion({ commentId: "g" }),
    deletion({ commentId: "b", actorId: "bob", reason: "A typo" }),
  ];
  const { server, page, visit } = await start(t, { events });
  await visit("moderation?view=deleted");
  await shows(row(page, "Tickets"), "Withdrawn");
  await shows(row(page, "Tickets"), "A typo");
  await button(row(page, "guest"), "Restore").click();
  await shows(row(page, "guest"), "Pending");
  assert.deepEqual(await server.served(TOPIC), ["a", "c"]);
});

test("a banned author's comments leave the queue, and a voter is found and banned", async (t) => {
  const vote = { topicId: TOPIC, vote: { commentId: "a", userId: "Voter-7", value: 1 } };
  const { server, page, visit } = await start(t, {
    events: [...waiting(45, "spam"), ...PENDING, vote],
  });
  await visit("moderation");
  await shows(page, "46 in this list");
  await doubleClick(button(page, "Ban author").first(), () => page.getByRole("dialog").waitFor());
  await button(page.getByRole("dialog"), "Ban").click();
  await becomes(() => button(page, "Lift ban").count(), 20);
  await button(page, "Refresh").click();
  await becomes(() => texts(page), ["Is this allowed?"]);

  await page.getByRole("link", { name: "Users" }).click();
  await page.getByLabel("Name or id").fill(" voter-7 ");
  await page.keyboard.press("Enter");
  await button(page, "Ban user").click();
  await button(page.getByRole("dialog"), "Ban").click();
  await button(page, "Lift ban").click();
  await button(page.getByRole("dialog"), "Lift ban").click();
  await shows(page, "Ban lifted by");
  assert.deepEqual(await audited(server), ["BAN", "BAN", "LIFT_BAN"]);
});

test("a filtered list is decided in bulk, page after page, and undone", async (t) => {
  const { server, page, visit } = await start(t, { events: [...waiting(25, "spam"), ...PENDING] });
  await visit("moderation");
  await page.getByLabel("Text holds").fill("BY SPAM");
  await page.keyboard.press("Enter");
  await shows(page, "25 in this list");
  await button(page, "Show more").click();
  await becomes(async () => (await texts(page)).length, 25);
  await page.getByLabel("Select all shown").check();
  await server.publish([comment("spam3", "spam", "Sorry", { pending: true })]);
  await button(page, "Delete selected").click();
  await shows(page, "Done for 24 comments. Not for 1");
  await shows(page, "0 selected");
  await button(page, "Undo latest").click();
  await becomes(async () => (await audited(server)).length, 48);
  await shows(page.getByRole("navigation", { name: "Views" }), "Pending 26");
});

test("rows are decided by keyboard, and the focus moves to the next", async (t) => {
  const { server, page, visit } = await start(t, { events: waiting(3, "kim") });
  const focused = () => page.locator(".queued:focus .text").allTextContents();
  await visit("moderation");
  await shows(page, "3 in this list");
  await page.keyboard.type("ja");
  await becomes(focused, ["Number 1 by kim."]);
  // The key is held down.
  await page.evaluate(() =>
    dispatchEvent(new KeyboardEvent("keydown", { key: "a", repeat: true })),
  );
  await page.keyboard.type("d");
  await becomes(focused, ["Number 2 by kim."]);
  await page.keyboard.type("u");
  await becomes(focused, ["Number 1 by kim."]);
  assert.deepEqual(await audited(server), ["APPROVE", "DELETE", "RESTORE"]);
});

test("a row shows its parent, and links to the comment in its thread", async (t) => {
  const reply = comment("r", "rae", "Not on weekdays", { parentId: "b", pending: true });
  const { page, visit } = await start(t, { events: [...THREAD, reply] });
  await visit("moderation");
  await shows(row(page, "weekdays"), "In reply to bob: Tickets cost too much.");
  await page.getByRole("link", { name: "Night trains return" }).click();
  const linked = card(page, "Linked comment").locator(".text");
  await becomes(() => linked.allTextContents(), ["Tickets cost too much.", "Not on weekdays"]);
});

test("a moderator's key decides under its name, and can't open the formulas", async (t) => {
  const { page, visit } = await start(t, { events: PENDING, keys: true });
  await visit("moderation");
  await page.getByLabel("Key", { exact: true }).fill(KEYS.moderate);
  await page.keyboard.press("Enter");
  await button(page, "Approve").click();
  await shows(page, "Approved by moderate-key");
  await visit("thread");
  await shows(card(page, "best"), "Is this allowed?");
  await visit("formulas");
  await shows(page.getByRole("dialog"), "this needs a key with the scope admin, not moderate");
});

test("a slow answer leaves the focus where the user has put it", async (t) => {
  const { page, visit } = await start(t, { events: waiting(3, "kim") });
  await visit("moderation");
  await shows(page, "3 in this list");
  await page.route("**/*/Decide", async (route) => {
    await page.getByLabel("Reason").focus();
    await route.continue();
  });
  await page.keyboard.type("jd");
  await shows(page, "Deleted by");
  await page.keyboard.type("spam ads");
  assert.equal(await page.getByLabel("Reason").inputValue(), "spam ads");
});

test("the shortcut for undoing never takes back a colleague's decision", async (t) => {
  const { server, page, visit, open } = await start(t, { events: PENDING });
  const other = await open();
  await visit("moderation");
  await button(page, "Approve").click();
  await shows(page, "Approved by");
  await other.visit(`moderation?view=comment&topic=${TOPIC}&comment=p`);
  await button(other.page, "Delete").click();
  await shows(other.page, "Deleted by");

  await page.keyboard.type("u");
  await shows(page, "Not done.");
  await page.keyboard.type("kux");
  await becomes(() => page.getByLabel("Select", { exact: true }).isChecked(), true);
  await button(page, "Refresh").click();
  await shows(page, "Nothing is waiting");
  assert.deepEqual(await audited(server), ["APPROVE", "DELETE"]);
});
