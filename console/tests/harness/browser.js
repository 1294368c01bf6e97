import assert from "node:assert/strict";
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import { Server } from "./server.js";

/** @import { TestContext } from "node:test" */
/** @import { BrowserContextOptions, Locator, Page } from "playwright-core" */
/** @import { Setup } from "./server.js" */

// Only there to end a test that has failed.
const PATIENCE_MS = 30_000;

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
after(() => browser.close());

/** A small phone, for `start` and `open`. */
export const PHONE = { viewport: { width: 375, height: 700 }, hasTouch: true, isMobile: true };

/**
 * A server and a tab for one test, and `open` for another person's. The test fails if a script
 * throws, or a page breaks its content security policy.
 * @param {TestContext} test
 * @param {Setup & { events?: object[], device?: BrowserContextOptions }} [setup]
 */
export async function start(test, setup = {}) {
  const server = new Server();
  /** @type {Page[]} */
  const pages = [];
  /** @type {string[]} */
  const problems = [];
  test.after(async () => {
    await Promise.all(pages.map((page) => page.close())).finally(() => server.stop());
    assert.deepEqual(problems, []);
  });

  /** @param {BrowserContextOptions} [device] */
  async function open(device) {
    const page = await browser.newPage({ reducedMotion: "reduce", ...device });
    pages.push(page);
    page.setDefaultTimeout(PATIENCE_MS);
    watch(page, problems);
    if (process.env.WORKING_COPY) await serveWorkingCopy(page);
    /** @param {string} route */
    const visit = (route) => page.goto(`${server.url}/#/${route}`);
    return { page, visit };
  }

  await server.start(setup);
  if (setup.events) await server.publish(setup.events);
  return { server, open, ...(await open(setup.device)) };
}

/**
 * @param {Page} page
 * @param {string[]} problems
 */
function watch(page, problems) {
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

/**
 * Lets the next such call reach the server, and then cuts off its answer.
 * @param {Page} page
 * @param {keyof Api.Calls} name
 */
export function loseAnswer(page, name) {
  return page.route(
    `**/upthread.v1.${name}`,
    async (route) => {
      await route.fetch();
      await route.abort("connectionreset");
    },
    { times: 1 },
  );
}

/**
 * Clicks twice at one spot. The page may answer the first click before the second comes.
 * @param {Locator} target
 * @param {() => Promise<unknown>} answered Waits for that.
 */
export async function doubleClick(target, answered) {
  const { mouse } = target.page();
  await target.click();
  await answered();
  await mouse.down({ clickCount: 2 });
  await mouse.up({ clickCount: 2 });
}

/**
 * As `doubleClick`, with a finger. The taps are dated 200 ms apart, however slow the page is.
 * @param {Locator} target
 * @param {() => Promise<unknown>} answered
 */
export async function doubleTap(target, answered) {
  await target.scrollIntoViewIfNeeded();
  const box = (await target.boundingBox()) ?? assert.fail("There is nothing to tap.");
  const touchPoints = [{ x: box.x + box.width / 2, y: box.y + box.height / 2 }];
  const screen = await target.page().context().newCDPSession(target.page());
  /** @param {number} timestamp In seconds. */
  const tap = async (timestamp) => {
    await screen.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints, timestamp });
    await screen.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [], timestamp });
  };
  const now = Date.now() / 1000;
  await tap(now);
  await answered();
  await tap(now + 0.2);
}
