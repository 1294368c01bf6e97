import { call } from "../api.js";
import { h } from "../dom.js";
import { count, number } from "../format.js";
import { href } from "../router.js";
import { table, tiles } from "../ui/controls.js";
import { tell } from "../ui/dialog.js";
import { notice } from "../ui/notice.js";
import { degraded, region } from "../ui/region.js";
import { hours, topicScore } from "./fading.js";

/**
 * A button that shows why a topic stands where it does on a hot list, or why it is not on it.
 * @param {string} label
 * @param {Api.ExplainEntryRequestJson} request
 */
export function explainButton(label, request) {
  /** @param {AbortSignal} signal */
  const load = (signal) => call("BoardService/ExplainEntry", request, signal);
  /** @param {AbortSignal} signal */
  const body = (signal) => region({ signal, what: "the explanation", load, draw }).element;
  return h("button.link", label, {
    onclick: () => tell(`${request.topicId} on ${request.board}`, body),
  });
}

/** @param {Api.ExplainEntryResponseJson} answer */
function draw(answer) {
  const { title, summary, rank, outdated, nonFinite, formula, onlyIf, factors = {} } = answer;
  const names = Object.keys(factors).sort();
  return [
    title && h("blockquote", h("bdi", title)),
    degraded(answer.degraded),
    (!rank || outdated || nonFinite) && notice(nonFinite ? "warn" : "info", summary ?? ""),
    (Boolean(rank) || names.length > 0) && figures(answer),
    formula &&
      h(
        "dl.formulas-used",
        h("dt", "score"),
        h("dd", h("code", formula)),
        onlyIf && [h("dt", "only_if"), h("dd", h("code", onlyIf))],
      ),
    names.length > 0 &&
      table(
        ["Factor", "Value"],
        names.map((name) => [h("code", name), number(factors[name])]),
      ),
    formula && h("a", { href: href("formulas", { file: "boards.toml" }) }, "Open boards.toml"),
  ];
}

/** @param {Api.ExplainEntryResponseJson} answer */
function figures(answer) {
  const { rank, totalSize, score, formulaValue, nonFinite, decay, outdated } = answer;
  /** @type {Parameters<typeof tiles>[0]} */
  const all = [
    ["Place", rank ? count(rank) : "Not listed", Boolean(rank) && `of ${count(totalSize)}`],
    [decay ? "Before fading" : "Formula's value", number(nonFinite ? "NaN" : formulaValue)],
  ];
  if (decay) {
    const halvings = Number(decay.ageHours ?? 0) / Number(decay.halfLifeHours);
    const life = `every ${hours(decay.halfLifeHours)}, for ${hours(decay.ageHours)}`;
    all.push(["Halved", `${halvings.toFixed(1)} times`, life]);
  }
  if (rank) all.push(["Score", topicScore(outdated && !score ? {} : answer), "on the list"]);
  return tiles(all);
}
