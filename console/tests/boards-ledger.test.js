import assert from "node:assert/strict";
import { test } from "node:test";
import { agree, audited, BOARDS, files, prize, rows } from "./harness/boards.js";
import { becomes, button, doubleClick, loseAnswer, shows, start } from "./harness/browser.js";
import { comment } from "./harness/events.js";

/** @import { Page } from "playwright-core" */

/** @param {Page} page */
const amounts = async (page) => (await rows(page, "li.deed")).map((parts) => parts.slice(1));

test("a ledger opens on the list that was clicked, and explains its score", async (t) => {
  const tokyo = `time_zone = "Asia/Tokyo"\n${BOARDS}`;
  const events = [
    { ...comment("a", "ann", "The first one"), time: "2024-05-01T10:00:00Z" },
    { ...comment("b", "ann", "The second one"), time: "2024-05-01T11:00:00Z" },
    { ...prize("ann", 7), time: "2024-06-01T10:00:00Z" },
  ];
  const stillOpen = { "boards.toml": tokyo.replace('close_after = "24h"', "") };
  const { server, page, visit } = await start(t, { files: stillOpen, events });
  await becomes(() => server.scores("ever"), { ann: 12 });
  server.write("boards.toml", tokyo);
  const week = { board: "weekly", period: "2024-W18" };
  await becomes(async () => (await server.call("BoardService/ListEntries", week)).closed, true);

  await visit("boards?board=weekly&period=2024-W18");
  await page.getByRole("link", { name: "ann" }).click();
  await shows(page, "5 points on weekly in 2024-W18.");
  await shows(page, "2024-W18 is closed on weekly");
  await shows(page, "The daily cap was reached.");
  await shows(page, "Times are in Asia/Tokyo");
  await shows(page, "1 May 2024, 19:00");
  assert.deepEqual(await amounts(page), [
    ["3", "3"],
    ["3", "2"],
  ]);

  await page.getByLabel("Board", { exact: true }).selectOption("ever");
  await shows(page, "12 points on ever. That is the sum of 2 weeks.");
  await becomes(() => amounts(page), [["7", "7"]]);
  await button(page, "2024-W18: 5").click();
  await shows(page, "Total: 5");

  // In Tokyo this is in the next year's first week, while in UTC it is still Sunday.
  await button(page, "Adjust points…").click();
  await page.getByLabel("Points to add").fill("-1.5");
  await page.getByLabel("When it counts, in Asia/Tokyo").fill("2024-12-30T01:00");
  await agree(page, "Paid twice");
  await shows(page, "The period is closed on weekly");
  await shows(page, "30 Dec 2024, 01:00");
  assert.equal(await page.getByLabel("Week", { exact: true }).inputValue(), "2025-W01");
});

test("an adjustment counts once, and a changed retry is refused", async (t) => {
  const { server, page, visit, open } = await start(t, { files, split: true });
  const other = await open();
  await other.visit("boards?view=ledger&user=ann");
  await visit("boards?view=ledger");
  await page.getByLabel("User id").fill(" ann ");
  await page.keyboard.press("Enter");
  /**
   * @param {Page} page
   * @param {string} points
   */
  async function type(page, points) {
    await button(page, "Adjust points…").click();
    await page.getByLabel("Points to add").fill(points);
    await page.getByLabel("Reason").fill("A prize");
  }

  await type(page, "5");
  await loseAnswer(page, "BoardAdminService/AdjustPoints");
  await button(page, "Adjust").click();
  await shows(page, "The server can't be reached.");
  await button(page, "Cancel").click();
  await becomes(() => amounts(page), [["5", "5"]]);
  await type(page, "50");
  await button(page, "Adjust").click();
  await shows(page.getByRole("dialog"), /Your earlier try was saved.*ann by \+5,/);
  await page.getByLabel("Points to add").fill("5");
  await button(page, "Adjust").click();
  await shows(page, "Points adjusted.");

  await type(other.page, "5");
  await doubleClick(button(other.page, "Adjust"), () => shows(other.page, "Total: 10"));
  await type(page, "1");
  await button(page, "Adjust").click();
  await becomes(() => server.scores("ever"), { ann: 11 });
  assert.equal((await audited(server)).length, 3);
});
