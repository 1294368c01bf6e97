import assert from "node:assert/strict";
import { test } from "node:test";
import { becomes, button, card, shows, start } from "./harness/browser.js";
import { THREAD, TOPIC } from "./harness/events.js";

/** @import { Server } from "./harness/server.js" */

const READERS = 300;

/** @param {string} kind */
const trial = (kind) => ({
  events: THREAD,
  files: {
    "traffic.toml": `default = "best"
[[experiments]]
key = "trial"
kind = "${kind}"
arms = [{ strategy = "top", weight = 0.5 }, { strategy = "newest", weight = 0.5 }]
`,
  },
});

/**
 * Serves a page to each reader, and publishes what they did.
 * @param {Server} server
 * @param {(arm: number, reader: number) => string[] | undefined} behave The comments that a reader
 *   likes, or nothing if their exposure is lost.
 * @returns {Promise<number[]>} How many were exposed in each arm.
 */
async function read(server, behave) {
  const events = [];
  const arms = [];
  for (let reader = 0; reader < READERS; reader++) {
    const userId = `u${reader}`;
    const request = { topicId: TOPIC, viewerId: userId };
    const { servingId, assignment } = await server.call("RerankService/ListComments", request);
    const liked = behave(assignment.arm ?? 0, reader);
    if (!liked) continue;
    arms.push(assignment.arm ?? 0);
    events.push(
      { id: userId, topicId: TOPIC, exposure: { userId, servingId, commentIds: ["a", "b", "c"] } },
      ...liked.map((commentId) => ({ topicId: TOPIC, vote: { commentId, userId, value: 1 } })),
    );
  }
  await server.publish(events);
  const challengers = arms.filter(Boolean).length;
  return [arms.length - challengers, challengers];
}

for (const kind of ["ab", "interleaving"]) {
  test(`an experiment of the kind ${kind} is drafted, and starts once saved`, async (t) => {
    const { server, page, visit } = await start(t, { events: THREAD });
    await visit("experiments");
    await shows(page, "No experiments yet");
    await button(page, "New experiment…").click();
    await page.getByLabel("Name").fill("first");
    await page.getByLabel("Kind").selectOption(kind);
    await page.getByLabel("Challenger").selectOption("hot");
    await page.getByLabel("Readers to enrol").fill("20");
    await button(page, "Draft it").click();
    await button(page, "Save…").click();
    await button(page, "Save").click();
    await shows(page, "Revision 2 is in force.");

    /** @type {Api.ListExperimentsResponseJson} */
    const { experiments = [] } = await server.call("ExperimentService/ListExperiments", {});
    const phase = experiments[0]?.phases?.[0];
    assert.equal(experiments[0]?.coverage, 0.2);
    assert.equal(phase?.interleaved ?? false, kind === "interleaving");
    assert.deepEqual(
      phase?.arms?.map(({ strategy }) => strategy),
      ["best", "hot"],
    );

    await page.getByRole("link", { name: "Experiments" }).click();
    await shows(page, "Too few readers");
    await shows(card(page, "Running"), "80%");
  });
}

test("a planted lift is plotted, and its arm is named the winner", async (t) => {
  const { server, page, visit } = await start(t, trial("ab"));
  const sizes = await read(server, (arm, reader) => (arm || reader % 3 === 0 ? ["a"] : []));
  await visit("experiments");
  await shows(page, "Winner: newest");
  const readers = card(page, "Arms").locator("td:first-of-type");
  assert.deepEqual(await readers.allTextContents(), sizes.map(String));
  await page.locator(".plot .band").waitFor({ state: "attached" });
  await shows(page.locator(".plot .legend"), /^\+\d{3}/);

  await button(page, "Comments").click();
  await shows(page, "No winner");
});

test("lost exposures raise the alarm, and no winner is named", async (t) => {
  const { server, page, visit } = await start(t, trial("ab"));
  await read(server, (arm, reader) => (arm && reader % 3 ? undefined : ["a"]));
  await visit("experiments");
  await shows(page.getByRole("alert"), "Don't trust these results");
  assert.equal(await page.getByText(/^Winner/).count(), 0);
});

test("interleaving shows which side's picks readers prefer", async (t) => {
  const { server, page, visit } = await start(t, trial("interleaving"));
  await read(server, () => ["c"]);
  await visit("experiments");
  await shows(page, "Winner: newest");
  await becomes(() => page.locator(".figure").allTextContents(), ["0", String(READERS), "100%"]);
});

test("the demo's experiment is labelled as simulated", async (t) => {
  const { page, visit } = await start(t, { demo: true });
  await visit("experiments");
  await shows(page, "Its readers are simulated");
});
