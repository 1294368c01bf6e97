import { call } from "../api.js";
import { h, svg } from "../dom.js";
import { count, duration, plural } from "../format.js";
import { href } from "../router.js";
import { card, heading, table, tiles } from "../ui/controls.js";
import { badge, empty, notice } from "../ui/notice.js";
import { region } from "../ui/region.js";

export const path = "health";
export const title = "Health";

const EVERY_SECONDS = 2;
const SAMPLES = 60;
const BEHIND_SECONDS = 60;

/** @type {Record<string, string>} */
const WORK = {
  standing: "Bans and erasures",
  resort: "Rebuilds of whole topics",
  fan_out: "Authors' signals and duplicates",
  models: "Outputs of stored models",
  likes: "Expected likes",
  boards: "Changes on their way to hot lists and leaderboards",
};

/** @param {Visit} visit */
export function render({ signal }) {
  /** @type {Api.QueueJson[][]} */
  let samples = [];
  const { element } = region({
    signal,
    what: "the server's health",
    everySeconds: EVERY_SECONDS,
    async load(signal) {
      const health = await call("AdminService/GetHealth", {}, signal);
      const policy = health.storeUp
        ? await call("PolicyService/GetPolicyStatus", {}, signal)
        : undefined;
      samples = [...samples, health.queues ?? []].slice(-SAMPLES);
      return { health, policy, samples };
    },
    draw: ({ health, policy, samples }) => [
      warnings(health),
      overview(health),
      queues(health, samples),
      policy && strategies(policy),
    ],
  });
  return [heading(title, `The server as it is now, read every ${EVERY_SECONDS} seconds.`), element];
}

/** @param {Api.GetHealthResponseJson} health */
function warnings({ storeUp, indexUp, policyRejection, policyRevision, queues = [] }) {
  const failing = queues.filter((queue) => queue.failing).map(({ name }) => name);
  return [
    !storeUp &&
      notice("bad", "The database is out of reach", "Writes fail, and pages may be out of date."),
    !indexUp &&
      notice("warn", "The index is out of reach", "Pages are built from the database instead."),
    failing.length > 0 &&
      notice(
        "bad",
        `Work is failing in ${failing.join(" and ")}`,
        "It is tried again, and the server's log says why it fails.",
      ),
    policyRejection &&
      notice(
        "bad",
        `The policy folder is refused, so revision ${policyRevision} stays in force`,
        h("pre", policyRejection),
        h("a", { href: href("formulas") }, "Fix it in Formulas"),
      ),
  ];
}

/** @param {Api.GetHealthResponseJson} health */
function overview({ storeUp, indexUp, policyRevision, policyRejection, version, queues = [] }) {
  const state = (up = false) => h("span.state", { class: up ? "good" : "bad" }, up ? "Up" : "Down");
  const waiting = queues.reduce((sum, { queued = 0 }) => sum + queued, 0);
  const lag = Math.max(0, ...queues.map(({ lagSeconds = 0 }) => Number(lagSeconds)));
  const folder = policyRejection ? "A later edit is refused" : "No edit is refused";
  return tiles([
    ["Database", state(storeUp)],
    ["Index", state(indexUp)],
    ["Jobs waiting", storeUp ? count(waiting) : "Unknown", waiting > 0 && `for ${duration(lag)}`],
    ["Policy", `Revision ${count(policyRevision)}`, storeUp && folder],
    ["Version", version],
  ]);
}

/**
 * @param {Api.GetHealthResponseJson} health
 * @param {Api.QueueJson[][]} samples
 */
function queues({ queues = [] }, samples) {
  const rows = queues.map(({ name = "", queued, running, failing, lagSeconds = 0 }) => [
    [h("code", name), h("small", WORK[name])],
    count(queued),
    count(running),
    failing ? badge("bad", count(failing)) : count(0),
    Number(lagSeconds) > BEHIND_SECONDS
      ? badge("warn", duration(lagSeconds))
      : duration(lagSeconds),
    trend(samples.map((sample) => sample.find((queue) => queue.name === name)?.queued ?? 0)),
  ]);
  const columns = ["Queue", "Queued", "Running", "Failing", "Lag", "Recent depth"];
  return card(
    "Queues",
    h("span.muted", "Lag is how long the oldest job has waited"),
    rows.length
      ? h("div.queues", table(columns, rows))
      : empty("Unknown", "The queues are kept in the database."),
  );
}

/** @param {number[]} depths */
function trend(depths) {
  const most = Math.max(...depths);
  const points = depths.map((depth, place) => {
    const x = 2 * (SAMPLES - depths.length + place);
    return `${x},${22 - (20 * depth) / (most || 1)}`;
  });
  return svg(
    "svg.trend",
    { viewBox: "0 0 120 24", role: "img", "aria-label": `At most ${plural(most, "job")}` },
    svg("path.grid", { d: "M0 22H118" }),
    svg("polyline", { points: points.join(" ") }),
  );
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
