import assert from "node:assert/strict";
import { test } from "node:test";
import {
  arrows,
  becomes,
  button,
  card,
  doubleClick,
  loseAnswer,
  order,
  shows,
  start,
} from "./harness/browser.js";
import { comment, report, THREAD, TOPIC, tally } from "./harness/events.js";

test("two strategies stand side by side, with arrows for the changes", async (t) => {
  const { page, visit } = await start(t, { events: THREAD });
  await visit("thread");
  await page.getByLabel("Compare with").selectOption("newest");
  await becomes(() => order(card(page, "newest")), ["c", "b", "a"]);
  assert.deepEqual(await order(card(page, "best")), ["a", "b", "c"]);
  assert.deepEqual(await arrows(card(page, "newest")), ["Up 2", "Same place", "Down 2"]);

  await page.reload();
  await becomes(() => order(card(page, "newest")), ["c", "b", "a"]);
});

test("a topic is found, and viewed as one reader, by keyboard", async (t) => {
  const other = { ...comment("x", "xi", "Elsewhere"), topicId: "t2" };
  const { page, visit } = await start(t, { events: [...THREAD, other] });
  await visit("thread?topic=t2");
  await becomes(() => order(card(page, "best")), ["x"]);

  await page.getByRole("combobox", { name: "Topic" }).fill("TRAINS");
  await page.getByRole("option", { name: "Night trains return" }).waitFor();
  await page.keyboard.press("Enter");
  await becomes(() => order(card(page, "best")), ["a", "b", "c"]);

  await page.keyboard.press("Tab");
  await page.keyboard.type("cy\n");
  await becomes(() => order(card(page, "best")), ["c", "a", "b"]);
});

test("a deleted topic says why it has no comments", async (t) => {
  const deletion = { topicId: TOPIC, status: { status: "STATUS_DELETED" } };
  const { page, visit } = await start(t, { events: [...THREAD, deletion] });
  await visit(`thread?topic=${TOPIC}`);
  await page.getByText("This topic is deleted").waitFor();
  assert.equal(await page.locator(".entry").count(), 0);
});

test("an explanation sets a comment's factors beside its neighbour's", async (t) => {
  const { page, visit } = await start(t, { events: THREAD });
  await visit("thread");
  await button(card(page, "best").locator("[data-comment=b]"), "Explain").click();
  const likes = page.getByRole("row", { name: /^imported_likes/ });
  await becomes(() => likes.getByRole("cell").allTextContents(), ["", "20", "30"]);
  assert.ok(await page.getByRole("rowheader", { name: "merit" }).isVisible());
});

test("an explanation shows the decay of a score", async (t) => {
  const files = { "strategies/best.toml": 'score = "likes"\nhalf_life = "1d"\n' };
  const { page, visit } = await start(t, { events: THREAD, files });
  await visit("thread");
  await button(card(page, "best").locator("[data-comment=b]"), "Explain").click();
  const undecayed = page.getByRole("row", { name: /^undecayed_score/ });
  await becomes(() => undecayed.getByRole("cell").allTextContents(), ["", "20", "30"]);
});

test("a pin and a deletion reach readers, and the keyboard keeps its place", async (t) => {
  const { server, page, visit } = await start(t, { events: THREAD });
  const best = card(page, "best");
  await visit("thread");
  await button(best.locator("[data-comment=c]"), "Pin").press("Enter");
  await becomes(() => order(best), ["c", "a", "b"]);
  assert.equal(await page.locator(":focus").textContent(), "Unpin");

  await button(best.locator("[data-comment=a]"), "Delete").click();
  await button(page.getByRole("dialog"), "Delete").click();
  await becomes(() => order(best), ["c", "b"]);
  assert.deepEqual(await server.served(TOPIC), ["c", "b"]);
});

test("replies and later pages are shown on request", async (t) => {
  const ids = Array.from({ length: 25 }, (_, place) => `c${place}`);
  const events = [
    ...ids.flatMap((id, place) => [comment(id, id, `Number ${place}`), tally(id, 100 - place)]),
    comment("reply", "bob", "An answer", { parentId: "c24" }),
  ];
  const { page, visit } = await start(t, { events });
  const top = card(page, "top");
  await visit("thread");
  await becomes(() => order(top), ids.slice(0, 20));
  await button(page, "Show more").click();
  await button(top, "1 reply").click();
  await becomes(() => order(top), [...ids, "reply"]);
});

test("open replies stay open through a pin and a deletion", async (t) => {
  const replies = ["x", "y"].map((id) => comment(id, id, `Reply ${id}`, { parentId: "b" }));
  const { page, visit } = await start(t, { events: [...THREAD, ...replies, tally("x", 5)] });
  const top = card(page, "top");
  await visit("thread");
  await button(top, "2 replies").click();
  await button(top.locator("[data-comment=y]"), "Pin").click();
  await becomes(() => order(top), ["a", "b", "y", "x", "c"]);
  await button(top.locator("[data-comment=a]"), "Delete").click();
  await button(page.getByRole("dialog"), "Delete").click();
  await becomes(() => order(top), ["b", "y", "x", "c"]);
});

test("a double click pins one comment, though another takes its place", async (t) => {
  const { server, page, visit } = await start(t, { events: THREAD });
  const best = card(page, "best");
  await visit("thread");
  await doubleClick(button(best.locator("[data-comment=c]"), "Pin"), () =>
    becomes(() => order(best), ["c", "a", "b"]),
  );
  await button(best.locator("[data-comment=a]"), "Delete").click();
  await loseAnswer(page, "ModerationService/Decide");
  await button(page.getByRole("dialog"), "Delete").click();
  await shows(page.getByRole("dialog"), "The server can't be reached.");
  await button(page.getByRole("dialog"), "Delete").click();
  await shows(page, "Deleted.");
  /** @type {Api.ListDecisionsResponseJson} */
  const { decisions = [] } = await server.call("ModerationService/ListDecisions", {});
  assert.deepEqual(
    decisions.map(({ commentId }) => commentId),
    ["a", "c"],
  );
});

test("a comment that was edited since the list was read is not pinned", async (t) => {
  const { server, page, visit } = await start(t, { events: THREAD });
  const last = card(page, "best").locator("[data-comment=c]");
  await visit("thread");
  await last.waitFor();
  await server.publish([comment("c", "cy", "Visit my shop.")]);
  await button(last, "Pin").click();
  await shows(last, "Visit my shop.");
  assert.deepEqual(await server.served(TOPIC), ["a", "b", "c"]);
});

test("before a pin, a long text is shown whole, with its reports", async (t) => {
  const long = comment("c", "cy", `${"Fine words. ".repeat(50)}Cheap pills`);
  const { server, page, visit } = await start(t, { events: [...THREAD, long, report("c", "u1")] });
  await visit("thread");
  await button(card(page, "top").locator("[data-comment=c]"), "Pin").click();
  await shows(page.getByRole("dialog"), "It has 1 report");
  await shows(page.getByRole("dialog"), "Cheap pills");
  await button(page.getByRole("dialog"), "Pin").click();
  await becomes(async () => (await server.served(TOPIC))[0], "c");
});
