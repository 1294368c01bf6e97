import assert from "node:assert/strict";
import { test } from "node:test";
import { appeal } from "./harness/appeal.js";
import { agree, audited, crowd, files } from "./harness/boards.js";
import {
  becomes,
  button,
  doubleClick,
  doubleTap,
  loseAnswer,
  PHONE,
  shows,
  start,
} from "./harness/browser.js";
import { comment } from "./harness/events.js";

/** @import { Page } from "playwright-core" */
/** @import { Server } from "./harness/server.js" */

const USERS = ["ann", "bob", "cy", "di"];

/**
 * @param {Page} page
 * @param {string} user
 */
const rowOf = (page, user) => page.getByRole("listitem").filter({ hasText: `Words of ${user}` });

/**
 * @param {Server} server
 * @param {number} size
 */
const allHeld = (server, size) =>
  becomes(async () => {
    const read = (pageToken = "") =>
      server.call("BoardAdminService/ListReviews", { pageSize: 100, pageToken });
    const { actions = [], nextPageToken } = await read();
    return actions.length + (nextPageToken ? (await read(nextPageToken)).actions.length : 0);
  }, size);

/**
 * Where each button is on the page.
 * @param {Page} page
 */
const places = (page) =>
  page.locator("main button").evaluateAll((all) =>
    all.map((one) => {
      const { x, y } = one.getBoundingClientRect();
      return [x, Math.round(y + (one.ownerDocument.defaultView?.scrollY ?? 0))];
    }),
  );

test("an appeal shows its case, and a decision does what its dialog says", async (t) => {
  const long = comment("di", "di", `Words of di ${"and more ".repeat(600)}and spam`);
  const events = [...crowd(USERS), long, comment("e", "eve", "From my phone")];
  const { server, page, visit } = await start(t, { files, events });
  await appeal(server, "bob", "It is the library's computer.");
  await visit("boards?view=review");
  await shows(page, "4 actions on show");
  const bob = rowOf(page, "bob");
  await shows(bob, "bob appealed against a hold for a device that many accounts share");
  await shows(bob, "It is the library's computer.");
  await button(page, "Read the whole comment").click();
  await shows(page, "and spam");

  await button(bob, "Accept…").click();
  await shows(page, "This lifts the hold. It then earns 3 points for bob, less whatever");
  await shows(page, "Reason, shown only to bob");
  await agree(page, "A known library");
  await shows(page, "3 actions on show");
  await button(page, "Deny all shown…").click();
  await agree(page, "One person");
  await shows(page, "Denied 3 actions.");
  await becomes(() => server.scores("ever"), { bob: 3, eve: 3 });
  await button(page, "Refresh").click();
  await shows(page, "Nothing is waiting");

  await page.getByRole("link", { name: "Decided" }).click();
  await button(bob, "Undo").click();
  await shows(page, "Reopened 1 action.");
  await visit("boards?view=ledger&user=cy");
  await shows(page, "A moderator denied it. One person");
  await page.getByRole("link", { name: "Open its review" }).click();
  await button(page, "Accept…").click();
  await agree(page, "Two people after all");
  await becomes(() => server.scores("ever"), { cy: 3, eve: 3 });
});

test("the second of two reviewers is told, and a lost answer is one decision", async (t) => {
  const { server, page, visit, open } = await start(t, {
    files,
    events: crowd(USERS),
    split: true,
  });
  await allHeld(server, 4);
  const other = await open();
  await Promise.all([visit("boards?view=review"), other.visit("boards?view=review")]);
  await button(rowOf(other.page, "ann"), "Deny…").click();

  await button(rowOf(page, "ann"), "Accept…").click();
  await loseAnswer(page, "BoardAdminService/Review");
  await agree(page, "A known library");
  await shows(page, "The server can't be reached.");
  await doubleClick(button(page, "Accept"), () => shows(page, "Accepted 1 action."));
  assert.equal(await page.getByRole("dialog").count(), 0);

  await agree(other.page, "A cheat");
  for (const text of ["Your decision was not made", "Accepted", "A known library"]) {
    await shows(rowOf(other.page, "ann"), text);
  }
  assert.deepEqual(await audited(server), ["Accepted comment by ann in t1, comment ann"]);
  await becomes(() => server.scores("ever"), { ann: 3 });

  await button(rowOf(other.page, "ann"), "Deny…").click();
  await shows(other.page, "This takes back whatever accepting paid.");
  await agree(other.page, "A cheat");
  await becomes(() => server.scores("ever"), {});
});

test("on a phone a double tap is one decision, and no button moves", async (t) => {
  const { server, page, visit } = await start(t, { files, events: crowd(USERS), device: PHONE });
  await allHeld(server, 4);
  await visit("boards?view=review");
  await shows(page, "4 actions on show");
  const before = await places(page);

  await button(rowOf(page, "ann"), "Accept…").tap();
  await page.getByLabel("Reason").fill("A reason that is too long for one line of a small screen");
  await doubleTap(button(page, "Accept"), () => shows(page, "Accepted 1 action."));
  assert.deepEqual(await places(page), before);
  // Undo is near where the dialog's button was, so a tap this soon would count as a third.
  await page.keyboard.press("Shift");
  await doubleTap(button(rowOf(page, "ann"), "Undo"), () => shows(page, "Reopened 1 action."));
  assert.deepEqual(await places(page), before);
  assert.equal((await audited(server)).length, 2);
});

test("all shown are accepted, though one is erased and one call can't take them", async (t) => {
  const users = Array.from({ length: 125 }, (_, i) => `u${String(i).padStart(3, "0")}`);
  const { server, page, visit } = await start(t, { files, events: crowd(users) });
  await allHeld(server, 125);
  await visit("boards?view=review");
  for (let shown = 20; shown < 120; shown += 20) {
    await shows(page, `${shown} actions on show`);
    await button(page, "Show more").click();
  }
  await shows(page, "120 actions on show");
  await server.publish([{ user: { userId: "u007", standing: "STANDING_ERASED" } }]);
  await button(page, "Accept all shown…").click();
  await agree(page, "A school");
  await shows(page, "Accepted 119 actions. 1 action is gone.");
  await allHeld(server, 5);
});
