import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { messageOf, needsKey } from "../error.js";
import { count, duration } from "../format.js";
import { href } from "../router.js";
import { card, heading, tiles } from "../ui/controls.js";
import { loading, notice } from "../ui/notice.js";
import { region } from "../ui/region.js";
import { isLate, verdict } from "./problems.js";
import { queueCard, SAMPLES } from "./queues.js";

export const path = "health";
export const title = "Health";

const EVERY_SECONDS = 2;
const PATIENCE_SECONDS = 5;
const TILES = ["Database", "Index", "Processes", "Jobs waiting", "Policy"];

/** @param {Visit} visit */
export function render({ signal }) {
  /** @type {Api.QueueJson[][]} */
  let samples = [];
  let answered = 0;
  // Takes the figures' place whenever they may be out of date, so that none stays green.
  const standIn = h("div.stack", { hidden: true });

  /** @param {Child} content Nothing brings the figures back. */
  function standInWith(content) {
    fill(standIn, content);
    standIn.hidden = !content;
    figures.element.hidden = Boolean(content);
  }

  /** @param {string} cause */
  function lose(cause) {
    // Drawing it again would have a screen reader announce it again.
    if (!standIn.textContent?.includes(cause)) standInWith(lost(cause, answered));
  }

  /** @param {AbortSignal} signal */
  async function load(signal) {
    const late = () => answered && lose(`It has not answered for ${PATIENCE_SECONDS} seconds.`);
    const watchdog = setTimeout(late, PATIENCE_SECONDS * 1000);
    try {
      const health = await call("AdminService/GetHealth", {}, signal);
      // The database may fail between the two calls, which the next reading will show.
      const policy = health.storeUp
        ? await call("PolicyService/GetPolicyStatus", {}, signal).catch(() => undefined)
        : undefined;
      signal.throwIfAborted();
      samples = [...samples, health.queues ?? []].slice(-SAMPLES);
      answered = Date.now();
      standInWith(undefined);
      return { health, policy, samples };
    } catch (error) {
      if (needsKey(error)) standInWith(undefined);
      else if (!signal.aborted) lose(messageOf(error));
      throw error;
    } finally {
      clearTimeout(watchdog);
    }
  }

  const figures = region({
    signal,
    what: "the server's health",
    everySeconds: EVERY_SECONDS,
    load,
    draw: ({ health, policy, samples }) => [
      verdict(health),
      overview(health),
      queueCard(health, samples),
      policy && strategies(policy),
    ],
  });

  // A hidden tab reads nothing.
  function wake() {
    if (document.hidden || Date.now() - answered < PATIENCE_SECONDS * 1000) return;
    standInWith(loading());
    figures.reload();
  }
  document.addEventListener("visibilitychange", wake, { signal });

  return [
    heading(title, `The server as it is now, read every ${EVERY_SECONDS} seconds.`),
    standIn,
    figures.element,
  ];
}

/**
 * @param {string} cause
 * @param {number} answered
 */
function lost(cause, answered) {
  const last =
    answered > 0 && `Its last answer came at ${new Date(answered).toLocaleTimeString()}.`;
  return [
    notice("bad", "The server's health is unknown", cause, last),
    tiles(TILES.map((label) => [label, "Unknown"])),
  ];
}

/**
 * @param {"good" | "warn" | "bad"} tone
 * @param {string} text
 */
function state(tone, text) {
  return h("span.state", { class: tone }, text);
}

/** @param {Api.GetHealthResponseJson} health */
function overview(health) {
  const { storeUp, indexUp, writeFault, processes, missingRoles, policyRejection } = health;
  const database = writeFault ? state("bad", "No writes") : state("good", "Up");
  const revision = `Revision ${count(health.policyRevision)}`;
  return tiles([
    ["Database", storeUp ? database : state("bad", "Down")],
    ["Index", indexUp ? state("good", "Up") : state("bad", "Down")],
    [
      "Processes",
      processes ? state(missingRoles ? "bad" : "good", count(processes)) : "Unknown",
      missingRoles ? `None runs ${missingRoles.join(", ")}` : `Version ${health.version}`,
    ],
    storeUp ? jobs(health.queues) : ["Jobs waiting", "Unknown"],
    [
      "Policy",
      h("span", { class: policyRejection ? "bad" : undefined }, revision),
      storeUp && (policyRejection ? "A later edit is refused" : "No edit is refused"),
    ],
  ]);
}

/**
 * @param {Api.QueueJson[]} [queues]
 * @returns {[string, Child, Child]}
 */
function jobs(queues = []) {
  const waiting = queues.reduce((sum, { queued = 0 }) => sum + queued, 0);
  const failing = queues.reduce((sum, { failing = 0 }) => sum + failing, 0);
  const lag = Math.max(0, ...queues.map(({ lagSeconds = 0 }) => Number(lagSeconds)));
  if (failing) return ["Jobs waiting", state("bad", count(waiting)), `${count(failing)} failing`];
  const figure = queues.some(isLate) ? state("warn", count(waiting)) : count(waiting);
  return ["Jobs waiting", figure, waiting > 0 && `for ${duration(lag)}`];
}

/** @param {Api.GetPolicyStatusResponseJson} policy */
function strategies({ strategies = {} }) {
  const names = Object.keys(strategies).sort();
  return card(
    "Strategies in force",
    h("span.muted", "A version changes with anything that affects the scores"),
    h(
      "ul.versions",
      names.map((name) => {
        const address = href("formulas", { file: `strategies/${name}.toml` });
        return h(
          "li",
          h("a", { href: address, "data-focus": name }, name),
          h("code.muted", strategies[name]),
        );
      }),
    ),
  );
}
