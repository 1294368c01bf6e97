import { call } from "../api.js";
import { h } from "../dom.js";
import { metricName, moment } from "../format.js";
import { segments } from "../ui/controls.js";
import { notice } from "../ui/notice.js";
import { region } from "../ui/region.js";
import { liftResults } from "./lift.js";
import { preferenceResults } from "./preference.js";
import { isSimulated } from "./traffic.js";

const EVERY_SECONDS = 10;

/**
 * @param {Visit} visit
 * @param {Api.ExperimentJson} experiment
 */
export function report(visit, experiment) {
  const { key, phases = [] } = experiment;
  const choices = {
    experiment: key,
    phase: visit.params.get("phase") ?? "",
    metric: visit.params.get("metric") ?? "",
  };

  /** @param {Partial<typeof choices>} change */
  function choose(change) {
    visit.remember(Object.assign(choices, change));
    reload();
  }

  /** @param {Api.GetReportResponseJson} report */
  function controls({ phase, metric = "", arms = [] }) {
    // A phase may have begun since the list of experiments was read.
    const numbers = [...new Set([...phases.map(({ number }) => number), phase])];
    const metrics = [
      ...new Set([metric, ...arms.flatMap((arm) => Object.keys(arm.metrics ?? {}))]),
    ];
    return h(
      "div.row.spread",
      metrics.length > 1 &&
        segments(
          "Metric",
          metrics.sort().map((name) => [name, metricName(name)]),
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

  const { element, reload } = region({
    signal: visit.signal,
    what: "the report",
    everySeconds: EVERY_SECONDS,
    load: (signal) =>
      call(
        "ExperimentService/GetReport",
        { ...choices, phase: Number(choices.phase) || 0 },
        signal,
      ),
    draw: (report) => [
      h(
        "div.title",
        h("h2", key),
        h("p.muted", dates(report), isSimulated(experiment) && madeUp()),
      ),
      verdict(report),
      controls(report),
      h(
        "div.stack",
        { class: isBroken(report) && "doubtful" },
        report.details?.interleaved ? preferenceResults(report) : liftResults(report),
      ),
    ],
  });
  return element;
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

/** @param {Api.GetReportResponseJson} report */
function isBroken({ verdict }) {
  return verdict?.kind === "KIND_BROKEN_SPLIT";
}

/** @param {Api.GetReportResponseJson} report */
function verdict(report) {
  const { kind, winner = 0, summary } = report.verdict ?? {};
  if (isBroken(report)) {
    const alarm = notice(
      "bad",
      "Don't trust these results",
      summary,
      "Once that is fixed, change the experiment's seed to start a clean phase.",
    );
    alarm.classList.add("verdict", "loud");
    return alarm;
  }
  const name = report.arms?.[winner]?.strategy;
  const element =
    kind === "KIND_WINNER"
      ? notice("good", `Winner: ${name}${winner ? "" : ", the control"}`, summary)
      : notice("plain", kind === "KIND_TOO_FEW_READERS" ? "Too few readers" : "No winner", summary);
  element.classList.add("verdict");
  return element;
}
