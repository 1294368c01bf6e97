import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { percent } from "../format.js";
import { field, idInput, select } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { notice } from "../ui/notice.js";
import { draftChange, saveChange } from "./change.js";

/** @import { Draft } from "./change.js" */

/** @type {[string, string][]} */
const KINDS = [
  ["ab", "A/B: each reader gets one"],
  ["interleaving", "Interleaving: both in one list"],
];
/** @type {[string, string]} */
const HOT_LISTS = ["hot lists", "A/B of hot lists: each reader gets one"];

/** Resolves to the new experiment's key, if one was started. */
export async function startExperiment() {
  const [{ strategies = {} }, { defaultStrategy = "", hotLists = [] }] = await Promise.all([
    call("PolicyService/GetPolicyStatus", {}),
    call("ExperimentService/ListExperiments", {}),
  ]);
  const key = idInput("", { required: true, placeholder: "hot-vs-best" });
  const kind = select(hotLists.length > 1 ? [...KINDS, HOT_LISTS] : KINDS, "ab", offerArms);
  const ofHotLists = () => kind.value === HOT_LISTS[0];
  const control = h("select");
  const challenger = h("select");
  const advice = h("p.muted", "Readers who ask for the control are split between the two.");
  let offered = false;

  function offerArms() {
    advice.hidden = !ofHotLists();
    // Another kind of test of the same strategies keeps the choices.
    if (control.value && offered === ofHotLists()) return;
    offered = ofHotLists();
    const names = offered ? hotLists : Object.keys(strategies).sort();
    for (const box of [control, challenger])
      fill(
        box,
        names.map((name) => h("option", name)),
      );
    control.value = offered ? (names[0] ?? "") : defaultStrategy;
    challenger.value = names.find((name) => name !== control.value) ?? control.value;
  }

  offerArms();
  const coverage = percentInput(0.05);
  const body = [
    field("Name", key),
    field("Kind", kind),
    h("div.toolbar", field("Control", control), field("Challenger", challenger)),
    advice,
    coverage.field,
  ];
  const draft = await askToDraft("New experiment", body, () => ({
    experiment: key.value,
    start: {
      control: control.value,
      challenger: challenger.value,
      interleaved: kind.value === "interleaving",
      ofHotLists: ofHotLists(),
      coverage: coverage.share(),
    },
  }));
  return draft && (await saveChange(draft, "Start", `Start ${key.value}`)) ? key.value : undefined;
}

/** @param {Api.ExperimentJson} experiment */
export async function ramp({ key: experiment, coverage: before = 0 }) {
  const coverage = percentInput(Number(before));
  const advice = "Nobody changes arms, and the phase goes on. 0 pauses it.";
  const body = [coverage.field, h("p.muted", `Its coverage is ${percent(before)}. ${advice}`)];
  const draft = await askToDraft(`Ramp ${experiment}`, body, () => ({
    experiment,
    coverage: coverage.share(),
  }));
  if (draft) await saveChange(draft, "Ramp", `Ramp ${experiment} to ${coverage.text()}`);
}

/** @param {Api.ExperimentJson} experiment */
export async function stop({ key: experiment }) {
  const intro = h("p", "Its readers go on to later experiments, or back to the default.");
  await saveChange(
    await draftChange({ experiment, stop: {} }),
    "Stop",
    `Stop ${experiment}`,
    intro,
  );
}

/**
 * @param {Api.ExperimentJson} experiment
 * @param {Api.GetReportResponseJson} report Of its latest phase.
 */
export async function ship({ key: experiment, channels }, { arms = [], verdict = {}, details }) {
  const names = arms.map(({ strategy = "" }) => strategy);
  const winner = verdict.kind === "KIND_WINNER" ? names[verdict.winner ?? 0] : undefined;
  const doubt = () =>
    strategy.value === winner
      ? verdict.warning && notice("warn", "It harms a guardrail", verdict.warning)
      : notice("warn", `${strategy.value} has not won`, verdict.summary);
  const doubts = h("div.contents");
  const strategy = select([...new Set(names)], winner ?? names[0] ?? "", () =>
    fill(doubts, doubt()),
  );
  fill(doubts, doubt());
  const where = channels
    ? `the default of ${channels.join(", ")}`
    : "the site's default. A channel that has its own keeps that";
  const [noun, effect] = details?.ofHotLists
    ? ["Hot list", `${names[0]} ranks as this hot list does, on every channel`]
    : ["Strategy", `this strategy becomes ${where}`];
  const body = [field(noun, strategy), h("p.muted", `The experiment ends, and ${effect}.`), doubts];
  const draft = await askToDraft(`Ship from ${experiment}`, body, () => ({
    experiment,
    ship: strategy.value,
  }));
  if (draft) await saveChange(draft, "Ship", `Ship ${strategy.value} from ${experiment}`, doubt());
}

/**
 * @param {string} title
 * @param {Child} body
 * @param {() => Api.DraftTrafficRequestJson} request
 * @returns {Promise<Draft | undefined>}
 */
async function askToDraft(title, body, request) {
  /** @type {Draft | undefined} */
  let draft;
  let isOpen = true;
  const marker = h("div.contents", body);
  async function run() {
    draft = await draftChange(request());
    isOpen = marker.isConnected;
  }
  // Someone who cancels while the draft loads wants no second dialog.
  return (await ask({ title, body: marker, action: "Review…", run })) && isOpen ? draft : undefined;
}

/** @param {number} share */
function percentInput(share) {
  const value = Math.round(share * 10_000) / 100;
  const input = h("input", { type: "number", required: true, min: 0, max: 100, step: 0.01, value });
  return {
    field: field("Readers to enrol, in percent", input),
    share: () => Math.round(input.valueAsNumber * 100) / 10_000,
    text: () => `${input.valueAsNumber}%`,
  };
}
