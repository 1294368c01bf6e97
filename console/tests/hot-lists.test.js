import assert from "node:assert/strict";
import { test } from "node:test";
import { rows } from "./harness/boards.js";
import { becomes, button, card, shows, start } from "./harness/browser.js";
import { view } from "./harness/events.js";

const files = {
  "boards.toml": `
[boards.read]
of = "topics"
score = "10 * views"
only_if = "views >= 2"
half_life = "24h"

[boards.liked]
of = "topics"
score = "likes"
`,
};

test("a faded score is readable, and a place and an absence are explained", async (t) => {
  const time = new Date(Date.now() - 100 * 86_400_000).toISOString();
  const events = [
    { topicId: "old", time, topic: { title: "Old news" } },
    view("old", "v1"),
    view("old", "v2"),
    view("quiet", "v3"),
  ];
  const { server, page, visit } = await start(t, { files, events });
  await becomes(async () => Object.keys(await server.scores("read")), ["old"]);
  await visit("boards");
  await becomes(async () => (await rows(page, ".member")).map((row) => row[2]), ["< 0.001"]);
  await shows(page.locator(".member"), "20 before fading, 100 d old");

  await button(page, "Why?").click();
  const dialog = page.getByRole("dialog");
  const figures = () => dialog.locator(".figure").allTextContents();
  await becomes(figures, ["1", "20", "100.0 times", "< 0.001"]);
  await shows(dialog, "10 * views");
  assert.deepEqual(await rows(page, "dialog tbody tr"), [["views", "2"]]);
  await button(page, "Close").click();

  await page.getByLabel("Find a topic").fill("quiet");
  await page.keyboard.press("Enter");
  await button(page, "Why not?").click();
  await shows(dialog, "it does not meet the board's only_if");
  await shows(dialog, "views >= 2");
});

test("an experiment between hot lists is started, read and shipped", async (t) => {
  const { server, page, visit } = await start(t, { files });
  await visit("experiments");
  await button(page, "New experiment…").click();
  await page.getByLabel("Name").fill("lists");
  await page.getByLabel("Kind").selectOption("hot lists");
  await page.getByLabel("Readers to enrol").fill("100");
  await button(page, "Review…").click();
  await shows(page.locator("ins"), '{ board = "read", weight = 0.5 }, { board = "liked"');
  await button(page, "Start").click();
  await shows(card(page, "Running"), "Hot lists");
  await shows(card(page, "Arms"), "Hot list");

  await button(page, "Ship…").click();
  await page.getByRole("dialog").getByLabel("Hot list").selectOption("liked");
  await shows(page, "read ranks as this hot list does");
  await button(page, "Review…").click();
  await shows(page.locator("ins"), 'score = "likes"');
  await button(page, "Ship").click();
  await shows(card(page, "Ended"), "read against liked");
  assert.match(server.read("boards.toml"), /boards.read]\nof = "topics"\nscore = "likes"\n\n/);
});
