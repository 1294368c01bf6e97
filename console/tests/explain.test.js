import assert from "node:assert/strict";
import { test } from "node:test";
import { becomes, button, card, order, shows, start } from "./harness/browser.js";
import { comment, THREAD, TOPIC } from "./harness/events.js";

const INTERLEAVED = `default = "top"
[[experiments]]
key = "e"
kind = "interleaving"
arms = [{ strategy = "top" }, { strategy = "newest" }]
`;

test("an explanation gives the place on an interleaved page, and who picked it", async (t) => {
  const { page, visit } = await start(t, {
    events: THREAD,
    files: { "traffic.toml": INTERLEAVED },
  });
  const list = card(page, "top and newest");
  await visit(`thread?topic=${TOPIC}&viewer=dee`);
  await becomes(async () => (await order(list)).length, 3);
  const place = (await order(list)).indexOf("c") + 1;
  await button(list.locator("[data-comment=c]"), "Explain").click();
  await shows(page, "Picked by newest");
  assert.ok(place < 3);
  assert.equal(await page.locator("dialog .figure").first().textContent(), String(place));
});

test("an explanation names a block as a block", async (t) => {
  const block = { relation: { userId: "dee", otherId: "ann", kind: "KIND_BLOCK" } };
  const events = [...THREAD, comment("r", "bob", "Indeed", { parentId: "a" }), block];
  const { page, visit } = await start(t, { events });
  await visit(`thread?topic=${TOPIC}&viewer=dee`);
  await button(card(page, "best").locator("[data-comment=a]"), "Explain").click();
  await shows(page, "dee has blocked its author");
  assert.equal(await page.getByRole("dialog").getByText("Gone").count(), 0);
});
