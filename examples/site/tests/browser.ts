import assert from "node:assert/strict";
import { after, type TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium, type Locator, type Page } from "playwright-core";
import { Servers } from "./servers.js";

/** Only there to end a test that has failed. */
const PATIENCE_MS = 30_000;

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
after(() => browser.close());

/** A tab with cookies of its own. The test fails if a script throws, or breaks the page's policy. */
export async function newTab(test: TestContext): Promise<Page> {
  const page = await browser.newPage({ viewport: { width: 900, height: 700 } });
  const problems: string[] = [];
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => problems.push(error.stack ?? error.message));
  page.on("console", (message) => {
    // Chromium also logs each failed request, and the tests provoke some.
    if (message.type() === "error" && !message.text().startsWith("Failed to load resource")) {
      problems.push(message.text());
    }
  });
  test.after(async () => {
    await page.close();
    assert.deepEqual(problems, []);
  });
  return page;
}

export async function startServers(test: TestContext): Promise<Servers> {
  const servers = new Servers();
  test.after(() => servers.stop());
  await servers.start();
  return servers;
}

/** Opens the site in a new tab, and signs in if there is a name. */
export async function visit(test: TestContext, servers: Servers, name?: string): Promise<Page> {
  const page = await newTab(test);
  await page.goto(servers.url);
  if (name) {
    await page.getByLabel("Your name").fill(name);
    await button(page, "Join in").click();
    await button(page, "Sign out").waitFor();
  }
  await loaded(page);
  return page;
}

export async function sortBy(page: Page, strategy: string): Promise<void> {
  await page.getByLabel("Sort by").selectOption(strategy);
  await loaded(page);
}

function loaded(page: Page): Promise<void> {
  return page.locator('.thread[aria-busy="false"]').waitFor();
}

/** Waits until `read` gives `wanted`. */
export async function becomes<T>(read: () => Promise<T> | T, wanted: T): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return assert.deepEqual(await read(), wanted);
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(25);
    }
  }
}

export function button(within: Page | Locator, name: string): Locator {
  return within.getByRole("button", { name, exact: true });
}

/** The comment that holds this text, without its replies. */
export function comment(page: Page, text: string): Locator {
  return page.locator(".body", { hasText: text });
}

/** The ids of the top-level comments that are drawn, in order. */
export function order(page: Page): Promise<(string | undefined)[]> {
  return page
    .locator("article:not(.replies article)")
    .evaluateAll((all) => all.map((one) => one.dataset.comment));
}

export async function post(page: Page, text: string): Promise<void> {
  const box = page.getByLabel("Add a comment");
  await box.fill(text);
  await button(page, "Post").click();
  await becomes(() => box.inputValue(), "");
}
