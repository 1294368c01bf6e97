import assert from "node:assert/strict";
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import { Server } from "./server.js";

/** @import { TestContext } from "node:test" */
/** @import { Locator, Page } from "playwright-core" */
/** @import { Setup } from "./server.js" */

// Only there to end a test that has failed.
const PATIENCE_MS = 30_000;

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
after(() => browser.close());

/**
 * A server and a tab for one test. The test fails if a script throws, or the page breaks its
 * content security policy.
 * @param {TestContext} test
 * @param {Setup & { events?: object[] }} [setup]
 */
export async function start(test, setup = {}) {
  const page = await browser.newPage({ reducedMotion: "reduce" });
  const server = new Server();
  /** @type {string[]} */
  const problems = [];
  test.after(async () => {
    await page.close().finally(() => server.stop());
    assert.deepEqual(problems, []);
  });
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => problems.push(error.stack ?? error.message));
  page.on("console", (message) => {
    const { url } = message.location();
    // Chromium also logs each refused call, and the tests provoke some.
    const isCall = url.includes("/upthread.v1.");
    // It asks for the icon again at each change of page, even from a server that was stopped.
    const isLostIcon = url.endsWith("/icon.svg") && message.text().includes("CONNECTION_REFUSED");
    if (message.type() === "error" && !isCall && !isLostIcon) {
      problems.push(`${message.text()} ${url}`);
    }
  });
  if (process.env.WORKING_COPY) await serveWorkingCopy(page);

  await server.start(setup);
  if (setup.events) await server.publish(setup.events);
  /** @param {string} route */
  const visit = (route) => page.goto(`${server.url}/#/${route}`);
  return { server, page, visit };
}

/** @param {Page} page */
function serveWorkingCopy(page) {
  return page.route("**/console/**", (route) => {
    const { pathname } = new URL(route.request().url());
    const file = new URL(pathname.replace("/console", "../../assets"), import.meta.url);
    return route.fulfill({ path: fileURLToPath(file) });
  });
}

/**
 * Waits until `read` gives `wanted`.
 * @template T
 * @param {() => Promise<T> | T} read
 * @param {T} wanted
 */
export async function becomes(read, wanted) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return assert.deepEqual(await read(), wanted);
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await setTimeout(50);
    }
  }
}

/**
 * @param {Page | Locator} within
 * @param {string} name
 */
export function button(within, name) {
  return within.getByRole("button", { name, exact: true });
}

/**
 * @param {Page} page
 * @param {string} name
 */
export function card(page, name) {
  return page.getByRole("region", { name, exact: true });
}

/**
 * Waits for text to show.
 * @param {Page | Locator} within
 * @param {string | RegExp} text
 */
export function shows(within, text) {
  return within.getByText(text).first().waitFor();
}

/**
 * The ids of the comments that are drawn, in order.
 * @param {Locator} within
 */
export function order(within) {
  return within
    .locator("[data-comment]")
    .evaluateAll((rows) => rows.map((row) => row.dataset.comment));
}

/**
 * The labels of the arrows beside those comments.
 * @param {Locator} within
 */
export function arrows(within) {
  return within.locator(".move").evaluateAll((marks) => marks.map((mark) => mark.ariaLabel));
}
