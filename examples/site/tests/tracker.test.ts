// The tracker alone, on a bare page whose clock only the test moves.

import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { fileURLToPath } from "node:url";
import { becomes, newTab } from "./browser.js";

const TRACKER = fileURLToPath(new URL("../../public/tracker.js", import.meta.url));

/** Every request is answered by the test, so nothing listens here. */
const ORIGIN = "http://localhost";

// The screen is 700 pixels high. At first it holds a, b and a third of c.
const PAGE = `<!doctype html><body style="margin: 0">
  <div id="a" style="height: 300px"></div><div id="b" style="height: 300px"></div>
  <div id="c" style="height: 300px"></div><div style="height: 2000px"></div>
  <div id="tall" style="height: 9000px"></div>
  <script type="module">
    import { Tracker } from "/tracker.js";
    window.tracker = new Tracker("/seen");
    for (const one of document.querySelectorAll("[id]")) tracker.watch(one, one.id, "page-1");
  </script>`;

interface Batch {
  id: string;
  servingId: string;
  commentIds: string[];
}

async function start(test: TestContext) {
  const page = await newTab(test);
  const server = { status: 202, batches: [] as Batch[] };
  await page.route("**/*", (route) => {
    const { pathname } = new URL(route.request().url());
    if (pathname === "/tracker.js") return route.fulfill({ path: TRACKER });
    if (pathname !== "/seen") return route.fulfill({ contentType: "text/html", body: PAGE });
    server.batches.push(route.request().postDataJSON());
    return route.fulfill({ status: server.status });
  });
  await page.clock.install({ time: 0 });
  await page.clock.pauseAt(3_600_000);
  await page.goto(ORIGIN);

  /** Observers are told in the order that they were made, so this one follows the tracker's. */
  const scrollTo = (top: number) =>
    page.evaluate((top) => {
      window.scrollTo(0, top);
      return new Promise<void>((done) =>
        new IntersectionObserver(() => done()).observe(document.body),
      );
    }, top);
  const flushed = async () => {
    await page.evaluate("tracker.flush()");
    return server.batches
      .splice(0)
      .flatMap(({ commentIds }) => commentIds)
      .toSorted();
  };
  const setHidden = (value: boolean) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);
  await scrollTo(0);
  return { page, server, scrollTo, flushed, setHidden };
}

test("a comment counts once, after half of it or half a screen is in view for a second", async (t) => {
  const { page, scrollTo, flushed } = await start(t);
  await page.clock.runFor(999);
  assert.deepEqual(await flushed(), []);
  await page.clock.runFor(1);
  assert.deepEqual(await flushed(), ["a", "b"]);

  await scrollTo(500);
  await page.clock.runFor(900);
  await scrollTo(3000);
  await page.clock.runFor(1000);
  assert.deepEqual(await flushed(), ["tall"]);

  await page.evaluate("tracker.watch(a, 'a', 'page-2')");
  await scrollTo(0);
  await page.clock.runFor(1000);
  assert.deepEqual(await flushed(), []);
});

test("a hidden tab sees nothing, and hiding it sends what was seen", async (t) => {
  const { page, server, flushed, setHidden } = await start(t);
  await page.evaluate("tracker.see(c)");
  await setHidden(true);
  await becomes(() => server.batches.map(({ commentIds }) => commentIds), [["c"]]);
  // This also waits for the answer, so that the clock's jump can't time the request out.
  assert.deepEqual(await flushed(), ["c"]);
  await page.clock.runFor(10_000);
  assert.deepEqual(await flushed(), []);

  await setHidden(false);
  await page.clock.runFor(1000);
  assert.deepEqual(await flushed(), ["a", "b"]);
});

test("a batch that fails is sent again unchanged", async (t) => {
  const { page, server } = await start(t);
  server.status = 503;
  await page.clock.runFor(1000);
  await page.evaluate("tracker.flush()");
  server.status = 202;
  await page.clock.runFor(3000);
  await becomes(() => server.batches.length, 2);
  assert.deepEqual(server.batches[1], server.batches[0]);
  assert.equal(server.batches[0]?.servingId, "page-1");
});
