import { h } from "../dom.js";
import { href } from "../router.js";
import { card } from "../ui/controls.js";
import { badge } from "../ui/notice.js";
import { splits } from "./reach.js";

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
  const { key, running, coverage, reach = [], phases = [] } = experiment;
  const phase = phases.at(-1);
  const names = phase?.arms?.map(({ strategy }) => strategy) ?? [];
  const getsNone = running && !reach.some(({ share }) => share);
  return h(
    "a.experiment",
    { href: href("experiments", { experiment: key }), "aria-current": current, "data-focus": key },
    h("strong", key),
    h(
      "div.row",
      isSimulated(experiment) && badge("warn", "Simulated"),
      phase?.interleaved && badge("info", "Interleaved"),
      phase?.ofHotLists && badge("info", "Hot lists"),
      getsNone && (coverage ? badge("bad", "Gets no readers") : badge("plain", "Paused")),
    ),
    running ? splits(experiment) : h("small", names.join(" against ")),
  );
}
