import { test } from "node:test";
import { card, shows, start } from "./harness/browser.js";

test("a refused folder shows up without a reload, and clears once it is fixed", async (t) => {
  const { server, page, visit } = await start(t);
  await visit("health");
  await shows(card(page, "Queues"), "resort");
  await shows(card(page, "Queues"), "hot lists and leaderboards");

  server.write("strategies/top.toml", 'score = "lieks"\n');
  await shows(page.getByRole("alert"), "strategies/top.toml:1: unknown factor `lieks`");

  server.write("strategies/top.toml", 'score = "likes"\n');
  await shows(page, "Revision 2");
  await page.getByRole("alert").waitFor({ state: "detached" });
});

test("a lost server marks the figures as stale, and other pages say why they are empty", async (t) => {
  const { server, page, visit } = await start(t);
  await visit("health");
  await shows(page, "Revision 1");
  await server.stop();
  await shows(page, "These figures are out of date");

  await page.getByRole("link", { name: "Thread", exact: true }).click();
  await shows(page, "Couldn't load the thread");
  await shows(page, "The server can't be reached.");
});
