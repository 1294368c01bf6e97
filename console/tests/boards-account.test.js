import assert from "node:assert/strict";
import { test } from "node:test";
import { agree, BOARDS, prize } from "./harness/boards.js";
import { becomes, button, shows, start } from "./harness/browser.js";

const BADGES = `
[badges.rich]
title = "<i>Rich</i>"
description = "Earned ten points"
points = 10

[levels]
Novice = 5
Master = 50
`;

test("an account shows its badges and spends, and refunds one", async (t) => {
  const files = { "boards.toml": BOARDS + BADGES };
  const { server, page, visit } = await start(t, { files, events: [prize("ann", 12)] });
  await becomes(() => server.scores("ever"), { ann: 12 });
  for (const request of [
    { userId: "ann", points: 4, reason: "A <b>hat</b>", requestId: "hat" },
    { userId: "ann", points: 3, reason: "Thanks", requestId: "tip", recipientId: "bo" },
    { userId: "bo", points: 1, reason: "A pin", requestId: "pin" },
  ]) {
    await server.call("LedgerService/Spend", request);
  }
  const figures = () => page.locator(".balance dd").allTextContents();

  await visit("boards?board=ever");
  await becomes(
    () => page.locator("li.member .badge").allTextContents(),
    ["Novice", "<i>Rich</i>"],
  );
  await page.getByRole("link", { name: "ann" }).click();
  await page.getByRole("link", { name: "Balance and badges" }).click();
  await becomes(figures, ["5", "12", "0", "7"]);
  await shows(page, "Level 1: Novice. Master begins at 50 points.");
  await shows(page, "Earned ten points");
  await shows(page, "A <b>hat</b>");

  await button(page, "Refund…").first().click();
  await agree(page, "A mistake");
  await shows(page.getByRole("dialog"), "no longer has that many points");
  await button(page, "Cancel").click();
  await button(page, "Refund…").last().click();
  await agree(page, "Sold out");
  await shows(page, "Refunded: Sold out");
  assert.deepEqual(await figures(), ["9", "12", "0", "3"]);

  await server.publish([prize("ann", 1)]);
  await becomes(() => server.scores("ever"), { ann: 1 });
  await button(page, "Refresh").click();
  await shows(page, "In debt");
  await shows(page, "No level yet.");

  await page.getByRole("link", { name: "bo", exact: true }).click();
  await shows(page, "Tip from ann");
  assert.deepEqual(await figures(), ["2", "0", "3", "1"]);
});
