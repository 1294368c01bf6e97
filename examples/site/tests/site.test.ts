import assert from "node:assert/strict";
import { test } from "node:test";
import { becomes, button, comment, order, post, sortBy, startServers, visit } from "./browser.js";
import { ARTICLE, type Servers } from "./servers.js";

async function ids(servers: Servers, strategy: string): Promise<string[]> {
  return (await servers.ranked(strategy)).map(({ commentId }) => commentId);
}

function idOf(servers: Servers, start: string): string {
  return String(servers.sql("SELECT id FROM comments WHERE text LIKE ?", `${start}%`)[0]);
}

/** Of the exposures that have reached Upthread so far. */
async function impressions(servers: Servers, id: string): Promise<number> {
  await becomes(async () => {
    const { queues } = await servers.call("AdminService/GetHealth", {});
    return queues.find(({ name }: { name: string }) => name === "counts").queued ?? 0;
  }, 0);
  return (await servers.ranked("seen")).find(({ commentId }) => commentId === id)?.score ?? 0;
}

test("a reader sorts, loads more comments and replies, and follows a permalink", async (t) => {
  const servers = await startServers(t);
  const page = await visit(t, servers);
  assert.equal((await order(page)).length, 10);
  for (const sort of ["top", "newest", "oldest"]) {
    const all = await ids(servers, sort);
    await sortBy(page, sort);
    assert.deepEqual(await order(page), all.slice(0, 10));
    await button(page, "Load more").click();
    await becomes(() => order(page), all);
    assert.equal(await button(page, "Load more").count(), 0);
  }

  const parent = idOf(servers, "Go by the dough");
  const replies = page.locator(`[data-comment="${parent}"] .replies .text`);
  const written = servers.sql(
    "SELECT text FROM comments WHERE parent_id = ? ORDER BY created_at",
    parent,
  );
  assert.deepEqual(await replies.allTextContents(), written.slice(0, 2));
  await button(page, "More replies").click();
  await becomes(() => replies.allTextContents(), written);

  await comment(page, "Keep the jar").getByRole("link").click();
  await page.locator(".focus", { hasText: "Keep the jar" }).waitFor();
  assert.equal((await order(page))[0], parent);

  await button(comment(page, "Keep the jar"), "Like (0)").click();
  await page.getByText("Choose a name first.").waitFor();
});

test("readers post, reply, like, edit and delete, and both databases agree", async (t) => {
  const servers = await startServers(t);
  const ann = await visit(t, servers, "ann");
  await post(ann, "Use more steam.");
  const id = idOf(servers, "Use more steam");
  assert.equal((await order(ann))[0], id);
  await button(ann, "Load more").click();
  await becomes(async () => (await order(ann)).toSorted(), (await ids(servers, "top")).toSorted());

  const bo = await visit(t, servers, "bo");
  await sortBy(bo, "newest");
  const theirs = comment(bo, "Use more steam.");
  const likes = () => servers.sql("SELECT count(*) FROM likes WHERE comment_id = ?", id)[0];
  for (const count of [1, 0, 1]) {
    await button(theirs, `Like (${1 - count})`).click();
    await theirs.getByRole("button", { name: `Like (${count})`, pressed: count === 1 }).waitFor();
    assert.deepEqual([likes(), (await servers.ranked("newest"))[0]?.likes ?? 0], [count, count]);
  }
  await button(theirs, "Reply").click();
  await bo.getByLabel("Write a reply").fill("How much more?");
  await button(bo, "Post reply").click();
  await bo.locator(`[data-comment="${id}"] .replies`).getByText("How much more?").waitFor();
  assert.equal(await button(theirs, "Edit").count(), 0);

  assert.equal(await ann.getByText("edited", { exact: true }).count(), 0);
  await button(ann, "Edit").click();
  await ann.getByLabel("Edit your comment").fill("Use a tray of water.");
  await button(ann, "Save").click();
  await comment(ann, "Use a tray of water.").getByText("edited", { exact: true }).waitFor();
  assert.equal(idOf(servers, "Use a tray"), id);

  ann.once("dialog", (dialog) => dialog.accept());
  await button(ann, "Delete").click();
  await comment(ann, "This comment is not shown.").waitFor();
  await ann.goto(`${servers.url}/?comment=${id}`);
  const left = ann.locator(`[data-comment="${id}"] .text`);
  await becomes(() => left.allTextContents(), ["This comment is not shown.", "How much more?"]);
  assert.deepEqual(servers.sql("SELECT reason FROM rejected_events"), []);
});

test("users' text stays text, and nobody changes what is not theirs", async (t) => {
  const servers = await startServers(t);
  const name = "<img src=x onerror=alert(1)>";
  const text = `<script>alert(1)</script> &amp; <b>bold</b>\n${"長".repeat(300)}`;
  const page = await visit(t, servers, name);
  await post(page, text);
  const id = idOf(servers, "<script>");
  await page.goto(`${servers.url}/?comment=${id}`);
  assert.equal(await page.locator(".focus .text").textContent(), text);
  assert.equal(await page.locator(".focus .author").textContent(), name);
  assert.equal(await page.locator("main :is(img, script, b)").count(), 0);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));

  const other = idOf(servers, "Rice flour");
  const status = async (method: string, path: string, data: object | string, headers = {}) =>
    (await page.request.fetch(`${servers.url}/api/${path}`, { method, data, headers })).status();
  const forged = { origin: "http://other.example", "content-type": "text/plain" };
  assert.equal(await status("PUT", `comments/${other}`, { text: "Mine now" }), 403);
  assert.equal(await status("DELETE", `comments/${other}`, {}), 403);
  assert.equal(await status("POST", "comments", '{"text": "Forged"}', forged), 403);
  assert.equal(await status("POST", "comments", { text: "Lost", parentId: "unknown" }), 404);
  assert.equal(await status("POST", "comments", { text: " \n" }), 400);
  assert.equal(await status("POST", "comments", { text: "x".repeat(4001) }), 400);
  assert.equal(await status("POST", "page", { token: "damaged" }), 400);
  assert.equal(await status("POST", "comments", { text: "Half \ud800 a pair\0" }), 200);

  // A moderator's decision shows, though the site's own database knows nothing of it.
  const held = { topicId: ARTICLE, status: { commentId: id, status: "STATUS_PENDING" } };
  await servers.call("RescoreService/Publish", { events: [held] });
  await page.reload();
  await page.locator(".focus").getByText("Awaiting approval").waitFor();
});

test("what came on screen reaches Upthread, and a like's sight goes before it", async (t) => {
  const servers = await startServers(t);
  const page = await visit(t, servers, "ann");
  await sortBy(page, "oldest");
  const [first, last] = [idOf(servers, "First!"), idOf(servers, "Third attempt")];
  await becomes(() => impressions(servers, first), 1);
  assert.equal(await impressions(servers, last), 0);

  await button(page, "Load more").click();
  await button(comment(page, "Third attempt"), "Like (0)").click();
  await button(comment(page, "Third attempt"), "Like (1)").waitFor();
  assert.equal(await impressions(servers, last), 1);
});

test("the outbox delivers each event once, through an outage, lost answers and a crash", async (t) => {
  const servers = await startServers(t);
  const page = await visit(t, servers, "ann");
  const waiting = () => servers.sql("SELECT count(*) FROM outbox")[0];
  const newest = async () => (await servers.ranked("newest")).slice(0, 2).map(({ text }) => text);

  servers.link = "down";
  await post(page, "Written in an outage");
  await page.getByText("Saved. It will show here").waitFor();
  await page.reload();
  await page.getByRole("alert").getByText("out of reach").waitFor();
  const id = idOf(servers, "Written in an outage");
  const sighting = { id: "0123456789abcdef", servingId: "", commentIds: [id, "made up"] };
  await page.request.post(`${servers.url}/api/seen`, { data: sighting });
  await post(page, "Written before a crash");
  // An event that Upthread rejects must not hold up those behind it.
  servers.sql(`INSERT INTO outbox (event) VALUES ('{"topicId": "t"}') RETURNING seq`);

  servers.link = "answers lost";
  await servers.restartSite();
  await becomes(() => servers.lostAnswers >= 2, true);
  assert.notEqual(waiting(), 0);
  await page.goto(servers.url);
  await page.getByRole("alert").waitFor();

  servers.link = "up";
  await becomes(waiting, 0);
  assert.deepEqual(await newest(), ["Written before a crash", "Written in an outage"]);
  assert.equal(await impressions(servers, id), 1);
  assert.deepEqual(servers.sql("SELECT event FROM rejected_events"), ['{"topicId": "t"}']);
  await button(page, "Try again").click();
  await becomes(async () => (await order(page)).length, 10);

  // A full outbox refuses a change whole. It is measured from its first number to its last.
  servers.link = "down";
  servers.sql("INSERT INTO outbox VALUES (1000, '{}'), (101000, '{}') RETURNING seq");
  await page.getByLabel("Add a comment").fill("One too many");
  await button(page, "Post").click();
  await page.getByRole("status").getByText("Try again in a moment.").waitFor();
  assert.equal(await page.getByLabel("Add a comment").inputValue(), "One too many");
  assert.deepEqual(servers.sql("SELECT id FROM comments WHERE text = 'One too many'"), []);
});
