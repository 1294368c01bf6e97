import assert from "node:assert/strict";
import { test } from "node:test";
import { becomes, card, shows, start } from "./harness/browser.js";

/** @import { Page } from "playwright-core" */

/** @param {Page} page */
const notices = (page) => page.locator(".notice:visible > strong").allTextContents();

/** @param {Page} page */
const greens = (page) => page.locator("main .good:visible").count();

test("a refused folder shows up without a reload, and clears once it is fixed", async (t) => {
  const { server, page, visit } = await start(t);
  await visit("health");
  await shows(card(page, "Queues"), "resort");
  await shows(card(page, "Queues"), "hot lists and leaderboards");

  server.write("strategies/top.toml", 'score = "lieks"\n');
  await shows(page.getByRole("alert"), "strategies/top.toml:1: unknown factor `lieks`");
  const link = page.getByRole("link", { name: "strategies/top.toml:1" });
  assert.match((await link.getAttribute("href")) ?? "", /top\.toml&line=1$/);

  server.write("strategies/top.toml", 'score = "likes"\n');
  await shows(page, "Revision 2");
  await page.getByRole("alert").waitFor({ state: "detached" });
});

test("nothing stays green while the server hangs or is gone", async (t) => {
  const { server, page, visit } = await start(t);
  await visit("health");
  await becomes(() => notices(page), ["Healthy"]);

  /** @type {import("playwright-core").Route} */
  const held = await new Promise((hold) => page.route(/GetHealth$/, hold, { times: 1 }));
  await shows(page, "It has not answered for 5 seconds.");
  assert.equal(await greens(page), 0);
  await held.continue();
  await becomes(() => notices(page), ["Healthy"]);

  await server.stop();
  await becomes(() => notices(page), ["The server's health is unknown"]);
  assert.equal(await greens(page), 0);

  await page.getByRole("link", { name: "Thread", exact: true }).click();
  await shows(page, "Couldn't load the thread");
  await shows(page, "The server can't be reached.");
});

test("with both stores down, the page promises no help from either", async (t) => {
  const { page, visit } = await start(t);
  await page.route(/GetHealth$/, (route) => route.fulfill({ json: { policyRevision: 1 } }));
  await visit("health");
  await becomes(() => notices(page), ["The database and the index are out of reach"]);
  assert.equal(await greens(page), 0);
});

test("a failing job, a missing role and a read-only database each show", async (t) => {
  const { server, page, visit } = await start(t, { split: true });
  await visit("health");
  await becomes(() => notices(page), ["Healthy"]);

  server.sql(
    "INSERT INTO jobs (lane, task, job, wait, available_at, queued_at) VALUES (4, 'nonsense', 1, 0, 0, -1)",
  );
  await becomes(() => notices(page), ["1 job is failing in standing"]);
  server.sql("DELETE FROM jobs");

  await server.kill("resort");
  // Spares the test the wait for its heartbeat to lapse.
  server.sql("UPDATE processes SET alive_until = 0 WHERE roles = 'resort'");
  await becomes(() => notices(page), ["No process runs the resort role"]);

  const name = server.sql("SELECT current_database()");
  server.sql(`ALTER DATABASE ${name} SET default_transaction_read_only = on`);
  server.sql(
    `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '${name}' AND pid <> pg_backend_pid()`,
  );
  await becomes(() => notices(page), ["The database does not take writes"]);
  await shows(page.getByRole("alert"), "read-only transaction");
});
