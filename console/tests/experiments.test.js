import assert from "node:assert/strict";
import { test } from "node:test";
import {
  becomes,
  button,
  card,
  doubleClick,
  doubleTap,
  loseAnswer,
  PHONE,
  shows,
  start,
} from "./harness/browser.js";
import { THREAD, TOPIC } from "./harness/events.js";

/** @import { Server } from "./harness/server.js" */

const READERS = 300;

/** @param {string} kind */
const rules = (kind) => `# Keep me.
default = "best"

[[experiments]]
key = "trial"
kind = "${kind}" # And me.
arms = [{ strategy = "top", weight = 0.5 }, { strategy = "newest", weight = 0.5 }]
`;

/** @param {string} kind */
const trial = (kind) => ({ events: THREAD, files: { "traffic.toml": rules(kind) } });

/** @param {Server} server */
async function revision(server) {
  return (await server.call("PolicyService/GetPolicyStatus", {})).revision;
}

/**
 * Serves a page to each reader, and publishes what they did.
 * @param {Server} server
 * @param {(arm: number, reader: number) => string[] | undefined} behave The comments that a reader
 *   likes or, after a minus, dislikes. Nothing if their exposure is lost.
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
      ...liked.map((id) => ({
        topicId: TOPIC,
        vote: { commentId: id.slice(-1), userId, value: id.startsWith("-") ? -1 : 1 },
      })),
    );
  }
  await server.publish(events);
  const challengers = arms.filter(Boolean).length;
  return [arms.length - challengers, challengers];
}

for (const kind of ["ab", "interleaving"]) {
  test(`an experiment of the kind ${kind} starts once its differences are agreed to`, async (t) => {
    const { server, page, visit } = await start(t, { events: THREAD });
    await visit("experiments");
    await shows(page, "No experiments yet");
    await button(page, "New experiment…").click();
    await page.getByLabel("Name").fill("first");
    await page.getByLabel("Kind").selectOption(kind);
    await page.getByLabel("Challenger").selectOption("hot");
    await page.getByLabel("Readers to enrol").fill("20");
    await button(page, "Review…").click();
    await shows(page.locator("ins"), "coverage = 0.2");
    await button(page, "Start").click();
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

    await shows(page, "Too few readers");
    await shows(card(page, "Running"), "80%");
  });
}

test("a planted lift is plotted, and its arm is named the winner", async (t) => {
  const { server, page, visit } = await start(t, trial("ab"));
  const sizes = await read(server, (arm, reader) => (arm || reader % 3 === 0 ? ["a"] : []));
  await visit("experiments");
  await shows(page, "Winner: newest");
  const readers = card(page, "Arms").locator("td:nth-of-type(4)");
  assert.deepEqual(await readers.allTextContents(), sizes.map(String));
  await page.locator(".plot .band").waitFor({ state: "attached" });
  await shows(page.locator(".plot .legend"), /^\+\d{3}/);

  await shows(card(page, "Arms"), "Better");

  await button(page, "Comments").click();
  await shows(page, "No winner");
  await shows(card(page, "Arms"), "Unclear");
});

test("with too few readers, the table shows no interval that would name a winner", async (t) => {
  const { server, page, visit } = await start(t, trial("ab"));
  await read(server, (arm, reader) => (reader > 150 ? undefined : arm ? ["a", "b"] : ["a"]));
  await visit("experiments");
  await shows(page, "Too few readers");
  await shows(card(page, "Arms"), "Not judged");
  assert.equal(await page.getByText(/% to /).count(), 0);
});

test("a winner that harms a guardrail is shipped only past a warning", async (t) => {
  const { server, page, visit } = await start(t, { ...trial("ab"), device: PHONE });
  await read(server, (arm, reader) => (arm || reader % 3 === 0 ? ["a", "-b"] : []));
  await visit("experiments");
  await shows(page, "Winner: newest, but it harms a guardrail");
  await shows(card(page, "Guardrails"), "Worse");

  await button(page, "Ship…").tap();
  await shows(page.getByRole("dialog"), "more dislikes per reader");
  await page.getByLabel("Strategy").selectOption("top");
  await shows(page, "top has not won");
  await page.getByLabel("Strategy").selectOption("newest");
  await doubleTap(button(page, "Review…"), () => shows(page.locator("ins"), 'default = "newest"'));
  await shows(page.getByRole("dialog"), "It harms a guardrail");
  assert.equal(await revision(server), 1);
  await button(page, "Ship").press("Enter");
  await shows(card(page, "Ended"), "trial");
  assert.equal(server.read("traffic.toml"), '# Keep me.\ndefault = "newest"\n');
});

test("two people ramp and stop, through a double press and a lost answer", async (t) => {
  const { server, page, visit, open } = await start(t, { ...trial("ab"), split: true });
  const other = await open();
  await Promise.all([visit("experiments"), other.visit("experiments")]);
  /** @type {(page: import("playwright-core").Page, percent: number) => Promise<void>} */
  const draftRamp = async (page, percent) => {
    await button(page, "Ramp…").click();
    await page.getByLabel("Readers to enrol").fill(String(percent));
    await button(page, "Review…").click();
    await shows(page.locator("ins"), `coverage = ${percent / 100}`);
  };
  await Promise.all([draftRamp(page, 40), draftRamp(other.page, 10)]);
  await doubleClick(button(page, "Ramp"), () => shows(page, "Revision 2 is in force."));
  const ramped = rules("ab").replace("kind", "coverage = 0.4\nkind");
  assert.equal(server.read("traffic.toml"), ramped);

  const warned = () => shows(other.page, "The folder changed meanwhile");
  await doubleClick(button(other.page, "Ramp"), warned);
  await button(other.page, "Cancel").click();
  await shows(card(other.page, "Running"), "60%");
  assert.equal(server.read("traffic.toml"), ramped);

  await button(page, "Stop…").click();
  await shows(page, "trial ends. Its report stays.");
  await loseAnswer(page, "PolicyService/SavePolicy");
  await button(page, "Stop").click();
  await shows(page, "The server can't be reached.");
  await button(page, "Stop").click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  assert.equal(await revision(server), 3);
  await shows(card(other.page, "Ended"), "trial");
  assert.equal(await button(other.page, "Stop…").count(), 0);
});

test("an experiment behind another says how many readers it really gets", async (t) => {
  const { page, visit } = await start(t, trial("ab"));
  await visit("experiments");
  await button(page, "New experiment…").click();
  await page.getByLabel("Name").fill(" trial ");
  await button(page, "Review…").click();
  await shows(page, "has been used");
  await page.getByLabel("Name").fill("second");
  await page.getByLabel("Readers to enrol").fill("20");
  await button(page, "Review…").click();
  await shows(page, "second will get 0% of readers, not 20%: it is behind trial.");
  await button(page, "Start").click();
  await shows(card(page, "Running"), "Gets no readers");
});

test("a shared word list's edit is marked on a plot that keeps its place", async (t) => {
  const files = {
    "strategies/top.toml": 'score = "likes - words.demote"',
    "strategies/newest.toml": 'score = "created - words.demote"',
    "traffic.toml": rules("ab"),
  };
  const { server, page, visit } = await start(t, { events: THREAD, files });
  await read(server, () => ["a"]);
  const points = async () => {
    /** @type {Api.GetReportResponseJson} */
    const { history = [] } = await server.call("ExperimentService/GetReport", {
      experiment: "trial",
    });
    return history.filter(({ arms }) => arms?.[1]?.metrics?.likes_per_user?.finding).length;
  };
  await becomes(async () => (await points()) > 1, true);
  await visit("experiments");
  await page.locator(".plot .frame").press("Home");

  server.write("words/demote.txt", "cheap pills");
  await shows(page.locator(".marks"), "revision 2 changed words/demote.txt for every arm");
  await page.locator(".plot .mark").waitFor({ state: "attached" });
  await shows(page, "Phase 1 has run since");
  assert.match((await page.locator(".plot .legend small").textContent()) ?? "", /^\d/);
  assert.equal(await page.locator(".plot .frame:focus").count(), 1);
});

test("saving an edit that restarts an experiment says so first", async (t) => {
  const { page, visit } = await start(t, trial("ab"));
  await visit("formulas?file=strategies/top.toml");
  await page.locator("textarea").fill('score = "likes * 2"');
  await button(page, "Save…").click();
  await shows(page, "trial starts again as phase 2: the strategy top changes.");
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
