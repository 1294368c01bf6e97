import { h, styled } from "../dom.js";
import { percent } from "../format.js";
import { href } from "../router.js";
import { card } from "../ui/controls.js";
import { badge } from "../ui/notice.js";

const COLOURS = 5;

/**
 * The class that colours an arm. The control is always grey.
 * @param {number} place
 */
export function seriesOf(place) {
  return `series-${place && 1 + ((place - 1) % COLOURS)}`;
}

/** @param {Api.ExperimentJson} experiment */
export function isSimulated({ key = "" }) {
  return key.startsWith("simulated-");
}

/**
 * Each experiment with its split, and then what everyone else gets.
 * @param {Api.ListExperimentsResponseJson} rules
 * @param {Api.ExperimentJson | undefined} chosen
 */
export function traffic({ experiments = [], defaultStrategy, channelStrategies = {} }, chosen) {
  const running = experiments.filter((one) => one.running);
  const ended = experiments.filter((one) => !one.running);
  const channels = Object.entries(channelStrategies).sort();
  /** @param {Api.ExperimentJson[]} some */
  const list = (some) =>
    h(
      "ol.list",
      some.map((one) => h("li", choice(one, one === chosen))),
    );
  return h(
    "div.stack",
    running.length > 0 &&
      card("Running", running.length > 1 && h("span.muted", "Tried in order"), list(running)),
    card(
      running.length ? "Everyone else" : "Everyone",
      false,
      h(
        "dl.pairs",
        channels.map(([channel, strategy]) => [h("dt", `Channel ${channel}`), h("dd", strategy)]),
        h("dt", "By default"),
        h("dd", defaultStrategy),
      ),
    ),
    ended.length > 0 && card("Ended", false, list(ended)),
  );
}

/**
 * @param {Api.ExperimentJson} experiment
 * @param {boolean} current
 */
function choice(experiment, current) {
  const { key, running, coverage, channels, phases = [] } = experiment;
  const phase = phases.at(-1);
  return h(
    "a.experiment",
    { href: href("experiments", { experiment: key }), "aria-current": current },
    h("strong", key),
    h(
      "div.row",
      isSimulated(experiment) && badge("warn", "Simulated"),
      phase?.interleaved && badge("info", "Interleaved"),
      running && !coverage && badge("plain", "Paused"),
    ),
    running ? split(Number(coverage ?? 0), phase) : h("small", namesOf(phase).join(" against ")),
    channels && h("small", `Channels: ${channels.join(", ")}`),
  );
}

/** @param {Api.PhaseJson} [phase] */
function namesOf(phase) {
  return phase?.arms?.map(({ strategy }) => strategy) ?? [];
}

/** @param {Api.PhaseJson} [phase] */
function split(coverage = 0, phase = undefined) {
  const shares = phase?.interleaved
    ? [{ name: namesOf(phase).join(" and "), share: coverage, series: seriesOf(1) }]
    : (phase?.arms ?? []).map(({ strategy, weight = 0 }, place) => ({
        name: strategy,
        share: coverage * Number(weight),
        series: seriesOf(place),
      }));
  if (coverage < 1) shares.push({ name: "Not enrolled", share: 1 - coverage, series: "rest" });
  return [
    h(
      "div.split",
      shares.map(({ share, series }) =>
        styled(h("i", { class: series }), { flex: `${share * 100}` }),
      ),
    ),
    h(
      "div.legend",
      shares.map(({ name, share, series }) =>
        h("span", { class: series }, name, h("b", percent(share))),
      ),
    ),
  ];
}
