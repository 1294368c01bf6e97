import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { metricName, moment } from "../format.js";
import { segments } from "../ui/controls.js";
import { badge } from "../ui/notice.js";
import { region } from "../ui/region.js";
import { actionButton } from "../ui/toast.js";
import { ramp, ship, stop } from "./actions.js";
import { guardrails } from "./guardrails.js";
import { liftResults } from "./lift.js";
import { preferenceResults } from "./preference.js";
import { isSimulated } from "./traffic.js";
import { verdict } from "./verdict.js";

const EVERY_SECONDS = 10;

/**
 * One experiment's buttons and results. `update` takes each later reading of the experiment.
 * @param {Visit} visit
 * @param {Api.ExperimentJson} first
 * @param {() => unknown} refreshRules
 */
export function report(visit, first, refreshRules) {
  let experiment = first;
  const choices = {
    experiment: experiment.key,
    phase: visit.params.get("phase") ?? "",
    metric: visit.params.get("metric") ?? "",
  };
  /** @type {Api.GetReportResponseJson} */
  let shown = {};
  /** @type {import("./plot.js").Place} */
  let place = {};

  /** @param {Partial<typeof choices>} change */
  function choose(change) {
    visit.remember(Object.assign(choices, change));
    results.reload();
  }

  /** @param {Api.GetReportResponseJson} report */
  function draw(report) {
    if (report.phase !== shown.phase) place = {};
    shown = report;
    keepScrolling(results.element);
    const show = report.details?.interleaved ? preferenceResults : liftResults;
    return [
      h("p.muted", dates(report), isSimulated(experiment) && madeUp()),
      verdict(report),
      controls(experiment, report, choose),
      h(
        "div.stack",
        { class: report.verdict?.kind === "KIND_BROKEN_SPLIT" && "doubtful" },
        show(report, place),
        guardrails(report),
      ),
    ];
  }

  const results = region({
    signal: visit.signal,
    what: "the report",
    everySeconds: EVERY_SECONDS,
    load: (signal) =>
      call(
        "ExperimentService/GetReport",
        { ...choices, phase: Number(choices.phase) || 0 },
        signal,
      ),
    draw,
  });

  async function shipLatest() {
    const isLatest = shown.phase === experiment.phases?.at(-1)?.number;
    const request = { experiment: experiment.key };
    const latest = isLatest
      ? shown
      : await call("ExperimentService/GetReport", request, visit.signal);
    await ship(experiment, latest);
  }

  /** @type {(label: string, act: () => Promise<void>) => Child} */
  const button = (label, act) => actionButton({}, label, () => act().finally(refreshRules));
  // They are made once, so that no refresh takes one from under a finger.
  const buttons = [
    button("Ramp…", () => ramp(experiment)),
    button("Stop…", () => stop(experiment)),
    button("Ship…", shipLatest),
  ];
  const actions = h("div.row");
  const showActions = () => fill(actions, experiment.running ? buttons : badge("plain", "Ended"));
  showActions();

  return {
    element: [h("div.title.row.spread", h("h2", experiment.key), actions), results.element],
    /** @param {Api.ExperimentJson} next */
    update(next) {
      const before = experiment;
      experiment = next;
      if (before.running !== next.running) showActions();
      if (JSON.stringify(before.phases) === JSON.stringify(next.phases)) return;
      // A new phase may lack an award's metric.
      const isNew = !choices.phase && before.phases?.length !== next.phases?.length;
      choose(isNew ? { metric: "" } : {});
    },
  };
}

/**
 * @param {Api.ExperimentJson} experiment
 * @param {Api.GetReportResponseJson} report
 * @param {(change: { phase?: string, metric: string }) => void} choose
 */
function controls({ phases = [] }, { phase, metric = "", arms = [], details }, choose) {
  // A phase may have begun since the list of experiments was read.
  const numbers = [...new Set([...phases.map(({ number }) => number), phase])];
  const all = arms[0]?.metrics ?? {};
  /** @param {string} name */
  const rank = (name) => Number(all[name]?.guardrail ?? false);
  const metrics = Object.keys(all)
    .sort()
    .sort((a, b) => rank(a) - rank(b));
  return h(
    "div.row.spread",
    !details?.interleaved &&
      segments(
        "Metric",
        metrics.map((name) => [name, metricName(name)]),
        metric,
        (metric) => choose({ metric }),
      ),
    numbers.length > 1 &&
      segments(
        "Phase",
        numbers.map((number) => [String(number), `Phase ${number}`]),
        String(phase),
        // Another phase may lack this metric.
        (phase) => choose({ phase, metric: "" }),
      ),
  );
}

/**
 * Gives the tables that are about to be drawn the sideways scroll of those that they replace.
 * @param {HTMLElement} element
 */
function keepScrolling(element) {
  const boxes = () => [...element.querySelectorAll(".scroll")];
  const offsets = boxes().map((box) => box.scrollLeft);
  queueMicrotask(() => {
    for (const [at, box] of boxes().entries()) box.scrollLeft = offsets[at] ?? 0;
  });
}

function madeUp() {
  return [" ", h("strong.warn", "Its readers are simulated, and say nothing about real ones.")];
}

/** @param {Api.GetReportResponseJson} report */
function dates({ phase, details: { startTime, endTime } = { number: phase } }) {
  if (!startTime) return `Phase ${phase}.`;
  return endTime
    ? `Phase ${phase} ran from ${moment(startTime)} to ${moment(endTime)}.`
    : `Phase ${phase} has run since ${moment(startTime)}.`;
}
