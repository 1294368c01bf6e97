import assert from "node:assert/strict";
import { test } from "node:test";
import { agree, BOARDS, files, prize, rows } from "./harness/boards.js";
import { becomes, button, card, doubleClick, loseAnswer, shows, start } from "./harness/browser.js";
import { THREAD, TOPIC, view } from "./harness/events.js";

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

  await page.getByLabel("Find a user").fill(" u31 ");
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

  await page.getByLabel("Channel").fill("travel ");
  await button(page, "Show").click();
  await becomes(titles, ["Night trains return"]);
  await page.getByRole("link", { name: "Night trains return" }).click();
  await shows(card(page, "best"), "The sleeper was full.");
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
  await doubleClick(button(page, "Recompute…"), () => page.getByRole("dialog").waitFor());
  await loseAnswer(page, "BoardAdminService/RecomputePeriod");
  await agree(page, "A late import");
  await shows(page, "The server can't be reached.");
  await button(page, "Recompute").click();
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
