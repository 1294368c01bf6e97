import assert from "node:assert/strict";
import { test } from "node:test";
import { appeal } from "./harness/appeal.js";
import { becomes, button, card, shows, start } from "./harness/browser.js";
import { comment, THREAD, TOPIC, view } from "./harness/events.js";

/** @import { Page } from "playwright-core" */

const BOARDS = `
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
const files = { "boards.toml": BOARDS };

/**
 * @param {string} userId
 * @param {number} size
 */
const prize = (userId, size) => ({ award: { userId, action: "prize", signals: { size } } });

/**
 * One comment by each user, all from one device.
 * @param {string[]} users
 */
const crowd = (users) =>
  users.map((user) => ({ ...comment(user, user, `Words of ${user}`), device: "kiosk" }));

/**
 * The parts of each row, as text.
 * @param {Page} page
 * @param {string} selector
 */
const rows = (page, selector) =>
  page
    .locator(selector)
    .evaluateAll((rows) => rows.map((row) => [...row.children].map((part) => part.textContent)));

/** @param {Page} page */
const amounts = async (page) => (await rows(page, "li.deed")).map((parts) => parts.slice(1));

/**
 * Gives a reason in the open dialog, and agrees by keyboard.
 * @param {Page} page
 * @param {string} reason
 */
async function agree(page, reason) {
  await page.getByRole("dialog").getByLabel("Reason").fill(reason);
  await page.keyboard.press("Enter");
}

test("a leaderboard is read page by page, and around a member", async (t) => {
  const wanted = Array.from({ length: 50 }, (_, i) => [`${i + 1}`, `u${i + 1}`, `${100 - i}`]);
  const events = wanted.map(([, user = "", size]) => prize(user, Number(size)));
  const { server, page, visit } = await start(t, { files, events });
  const size = async () =>
    (await server.call("BoardService/ListEntries", { board: "ever" })).totalSize;
  await becomes(size, 50);
  await visit("boards");
  await becomes(() => rows(page, ".member"), wanted.slice(0, 20));
  await button(page, "Show more").click();
  await becomes(() => rows(page, ".member"), wanted.slice(0, 40));

  await page.getByLabel("Find a user").fill("u31");
  await page.keyboard.press("Enter");
  await becomes(() => rows(page, ".member"), wanted.slice(20, 40));
  await page.reload();
  await becomes(() => rows(page, ".member[aria-current]"), [["31", "u31", "70"]]);
  await button(page, "Go to the top").click();
  await becomes(() => rows(page, ".member"), wanted.slice(0, 20));

  await page.getByLabel("Find a user").fill("nobody");
  await page.keyboard.press("Enter");
  await shows(page, "nobody is not ranked here");
});

test("a hot list is narrowed to a channel, and a topic leads to its thread", async (t) => {
  const events = [
    ...THREAD,
    { topicId: TOPIC, topic: { channel: "travel" } },
    view(TOPIC, "v1"),
    view("t2", "v2"),
    view("t2", "v3"),
  ];
  const { server, page, visit } = await start(t, { files, events });
  await becomes(() => server.scores("read"), { t2: 2, [TOPIC]: 1 });
  await visit("boards");
  await page.getByRole("link", { name: "read", exact: true }).click();
  const titles = () => page.locator(".member a").allTextContents();
  await becomes(titles, ["t2", "Night trains return"]);

  await page.getByLabel("Channel").fill("travel");
  await button(page, "Show").click();
  await becomes(titles, ["Night trains return"]);
  await page.getByRole("link", { name: "Night trains return" }).click();
  await shows(card(page, "best"), "The sleeper was full.");
});

test("a ledger says why, and an adjustment counts once though its answer is lost", async (t) => {
  const events = [
    { ...comment("a", "ann", "The first one"), time: "2024-05-01T10:00:00Z" },
    { ...comment("b", "ann", "The second one"), time: "2024-05-01T11:00:00Z" },
  ];
  const { server, page, visit } = await start(t, { files, events });
  await becomes(() => server.scores("ever"), { ann: 5 });
  await visit("boards");
  await page.getByRole("link", { name: "ann" }).click();
  await shows(page, "The daily cap was reached.");
  assert.deepEqual(await amounts(page), [
    ["3", "3"],
    ["3", "2"],
  ]);

  await page.route(/AdjustPoints$/, (route) => route.fetch().then(() => route.abort()), {
    times: 1,
  });
  await button(page, "Adjust points…").click();
  await page.getByLabel("Points to add").fill("-1.5");
  // The year's last days lie in the next year's first week.
  await page.getByLabel("When it counts").fill("2024-12-31T12:00");
  await agree(page, "Paid twice");
  await shows(page, "The server can't be reached.");
  await button(page, "Adjust").click();
  await becomes(() => amounts(page), [["−1.5", "−1.5"]]);
  assert.equal(await page.getByLabel("Week").inputValue(), "2025-W01");
  await becomes(() => server.scores("ever"), { ann: 3.5 });

  await page.getByLabel("Week").selectOption("2024-W18");
  await shows(page, "Total: 5");
  await page.getByRole("link", { name: "Audit" }).click();
  await becomes(() => page.locator(".case .text").allTextContents(), ["Paid twice"]);
});

test("a shared device's action is held, and counts once it is accepted", async (t) => {
  const events = [...crowd(["ann", "bob", "cy", "di"]), comment("e", "eve", "From my phone")];
  const { server, page, visit } = await start(t, { files, events });
  await appeal(server, "bob", "It is the library's computer.");
  await becomes(() => server.scores("ever"), { eve: 3 });
  await visit("boards?view=review");
  await shows(page, "4 actions on show");
  const bob = page.getByRole("listitem").filter({ hasText: "It is the library's computer." });
  await shows(bob, "a device that many accounts share");

  await button(bob, "Accept…").click();
  await agree(page, "A known library");
  await shows(page, "3 actions on show");
  await button(page, "Deny all shown…").click();
  await agree(page, "One person");
  await shows(page, "Denied 3 actions.");
  await becomes(() => server.scores("ever"), { bob: 3, eve: 3 });
  await button(page, "Refresh").click();
  await shows(page, "Nothing is waiting");

  await visit("boards?view=ledger&user=bob");
  await shows(page, "A moderator accepted it. A known library");
  await visit("boards?view=ledger&user=cy");
  await shows(page, "A moderator denied it. One person");
});

test("all shown are accepted, even more than one call takes", async (t) => {
  const users = Array.from({ length: 125 }, (_, i) => `u${i}`);
  const { server, page, visit } = await start(t, { files, events: crowd(users) });
  /** @param {string} [pageToken] */
  const queue = (pageToken) =>
    server.call("BoardAdminService/ListReviews", { pageSize: 100, pageToken });
  await becomes(async () => (await queue((await queue()).nextPageToken)).actions?.length, 25);
  await visit("boards?view=review");
  for (let shown = 20; shown < 120; shown += 20) {
    await shows(page, `${shown} actions on show`);
    await button(page, "Show more").click();
  }
  await shows(page, "120 actions on show");
  await button(page, "Accept all shown…").click();
  await agree(page, "A school");
  await shows(page, "Accepted 120 actions.");
  assert.equal((await queue()).actions.length, 5);
});

test("a typed period that is closed changes only when it is recomputed", async (t) => {
  const { server, page, visit } = await start(t, { files });
  await server.publish([prize("bob", 1)]);
  await becomes(() => server.scores("ever"), { bob: 1 });
  await server.publish([{ ...prize("ann", 7), time: "2024-05-01T10:00:00Z" }]);
  await becomes(() => server.scores("ever"), { ann: 7, bob: 1 });
  await visit("boards?board=weekly");
  await page.getByLabel("Period, in UTC").selectOption("Another…");
  await page.getByLabel("Which period").fill("May");
  await page.keyboard.press("Enter");
  await shows(page.getByRole("alert"), "Couldn't load the list");

  await page.getByLabel("Which period").fill("2024-W18");
  await page.keyboard.press("Enter");
  await shows(page, "Closed");
  await shows(page, "No users yet");
  await button(page, "Recompute…").click();
  await agree(page, "A late import");
  await becomes(() => rows(page, ".member"), [["1", "ann", "7"]]);
  await page.getByRole("link", { name: "Audit" }).click();
  await shows(page, "Recomputed weekly for 2024-W18");
  await shows(page, "A late import");
});

test("boards.toml is edited in Formulas, with its own reference and no preview", async (t) => {
  const { page, visit } = await start(t, { files, events: THREAD });
  await visit("formulas");
  await shows(card(page, "Preview"), "The sleeper was full.");
  await button(page, "boards.toml").click();
  await shows(card(page, "Reference"), "Unique visitors");
  assert.ok(await card(page, "Preview").isHidden());

  const editor = card(page, "Editor").getByRole("textbox");
  await editor.fill(BOARDS.replace('"views"', '"veiws"'));
  await shows(card(page, "Editor"), /line 13 .*veiws/);
  await editor.fill(BOARDS.replace("boards.read", "boards.popular"));
  await button(page, "Save…").click();
  await button(page, "Save").click();
  await shows(page, "Revision 2 is in force.");
  await page.getByRole("link", { name: "Boards", exact: true }).click();
  await page.getByRole("link", { name: "popular" }).click();
  await card(page, "popular").waitFor();
});

test("the page says when there is no boards.toml", async (t) => {
  const { page, visit } = await start(t, { files: { "boards.toml": null } });
  await visit("boards");
  await shows(page, "The policy folder has no boards.toml.");
});

test("the page says when the process lacks the boards role", async (t) => {
  const { page, visit } = await start(t, { roles: "admin,rerank,rescore" });
  await visit("boards");
  await shows(page.getByRole("alert"), "doesn't run the boards role. Only this page needs it");
});
