import assert from "node:assert/strict";
import { test } from "node:test";
import { becomes, button, shows, start } from "./harness/browser.js";
import { comment, report, THREAD, TOPIC } from "./harness/events.js";

/** @import { Page } from "playwright-core" */

const PENDING = [...THREAD, comment("p", "pat", "Is this allowed?", { pending: true })];

/**
 * @param {Page} page
 * @param {string} text
 */
const row = (page, text) => page.getByRole("listitem").filter({ hasText: text });

/** @param {Page} page */
const texts = (page) => page.locator(".case .text").allTextContents();

test("an approved comment is served, and leaves the queue", async (t) => {
  const { server, page, visit } = await start(t, { events: PENDING });
  await visit("moderation");
  await button(row(page, "Is this allowed?"), "Approve").click();
  await shows(page, "Approved.");
  assert.deepEqual(await server.served(TOPIC), ["a", "b", "c", "p"]);
  await button(page, "Refresh").click();
  await shows(page, "Nothing is waiting");
});

test("undoing the deletion of a pending comment doesn't publish it", async (t) => {
  const { server, page, visit } = await start(t, { events: PENDING });
  await visit("moderation");
  await button(page, "Delete").click();
  await button(page, "Restore").click();
  await button(page, "Approve").waitFor();
  assert.deepEqual(await server.served(TOPIC), ["a", "b", "c"]);
});

test("the most reported comes first, and is dismissed or deleted", async (t) => {
  const events = [...THREAD, report("a", "u1"), report("b", "u1"), report("b", "u2")];
  const { server, page, visit } = await start(t, { events });
  await visit("moderation?view=reported");
  await becomes(() => texts(page), ["Tickets cost too much.", "The sleeper was full."]);

  await button(row(page, "sleeper"), "Dismiss reports").click();
  await shows(page, "Reports dismissed.");
  await button(row(page, "Tickets"), "Delete").click();
  await shows(page, "Deleted.");
  assert.deepEqual(await server.served(TOPIC), ["a", "c"]);
  await button(page, "Refresh").click();
  await shows(page, "No reports stand");
});

test("an author's name leads to their comments, where they are banned and let back", async (t) => {
  const { server, page, visit } = await start(t, { events: THREAD });
  await visit("thread");
  await page.getByRole("link", { name: "bob" }).first().click();
  await becomes(() => texts(page), ["Tickets cost too much."]);

  await button(page, "Ban author").click();
  await button(page.getByRole("dialog"), "Ban").click();
  await becomes(() => server.served(TOPIC), ["a", "c"]);

  await page.reload();
  await button(page, "Lift ban").click();
  await becomes(() => server.served(TOPIC), ["a", "b", "c"]);
});

test("a comment that its author deleted says so, and why", async (t) => {
  const status = { commentId: "b", status: "STATUS_DELETED", actorId: "bob", reason: "A typo" };
  const events = [...THREAD, comment("d", "bob", "Second try"), { topicId: TOPIC, status }];
  const { page, visit } = await start(t, { events });
  await visit("thread");
  await page.getByRole("link", { name: "bob" }).first().click();
  await row(page, "Tickets").getByText("Withdrawn").waitFor();
  assert.ok(await row(page, "Tickets").getByText("A typo").isVisible());
});

test("a long queue is read page by page", async (t) => {
  const wanted = Array.from({ length: 25 }, (_, place) => `Number ${place}`);
  const events = wanted.map((text) => comment(text, "pat", text, { pending: true }));
  const { page, visit } = await start(t, { events });
  await visit("moderation");
  await button(page, "Show more").click();
  await becomes(async () => (await texts(page)).sort(), wanted.sort());
  assert.ok(await button(page, "Show more").isHidden());
});
