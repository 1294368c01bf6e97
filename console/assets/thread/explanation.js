import { call } from "../api.js";
import { h, styled } from "../dom.js";
import { hasCode } from "../error.js";
import { count, number } from "../format.js";
import { href } from "../router.js";
import { commentText } from "../ui/comment.js";
import { tiles } from "../ui/controls.js";
import { tell } from "../ui/dialog.js";
import { notice } from "../ui/notice.js";
import { degraded, region } from "../ui/region.js";
import { hiddenTopic } from "./status.js";

/**
 * Shows why a comment stands where it does. A term means little alone, so each is charted against
 * the same term of a neighbour.
 * @param {Api.List} list
 * @param {Api.Comment} comment
 * @param {Api.Comment | undefined} neighbour
 * @param {"above" | "below"} where The neighbour's place.
 */
export function explain(list, comment, neighbour, where) {
  /** @param {AbortSignal} signal */
  async function load(signal) {
    /** @param {Api.Comment} one */
    const about = ({ commentId }) =>
      call("RerankService/ExplainComment", { ...list, commentId }, signal);
    const [own, other] = await Promise.all([
      about(comment),
      neighbour &&
        about(neighbour).catch((error) => {
          if (!hasCode(error, "not_found")) throw error;
          return undefined;
        }),
    ]);
    // Two strategies have different terms, which can't be charted together.
    return { own, other: other?.strategy === own.strategy ? other : undefined };
  }

  /** @type {(explanations: Awaited<ReturnType<typeof load>>) => Child} */
  const draw = ({ own, other }) => [
    !own.block && h("blockquote", commentText(comment)),
    hiddenTopic(own.topicStatus),
    degraded(own.degraded),
    blockNotice(own, list.viewerId),
    own.interleavedWith &&
      notice(
        "info",
        `Picked by ${own.strategy}`,
        `On this reader's pages, ${own.strategy} and ${own.interleavedWith} take turns to pick a comment. The figures are those of ${own.strategy}.`,
      ),
    own.nonFinite &&
      notice("warn", "Its score is not finite", "That counts as lower than any other score."),
    own.pinned && notice("info", "Pinned", "It leads its list, whatever its score."),
    summary(own, list.viewerId),
    other &&
      h(
        "div.legend",
        h("span.series-1", "This comment"),
        h("span.series-0", `The one ${where} it`),
        h("small", "Each row has its own scale"),
      ),
    chart("Decay: score = undecayed_score × multiplier", decay(own), other && decay(other)),
    chart("Terms", own.terms, other?.terms),
    chart("Factors", own.factors, other?.factors),
    h(
      "a",
      { href: href("formulas", { file: `strategies/${own.strategy}.toml`, topic: list.topicId }) },
      `Open the formula of ${own.strategy}`,
    ),
  ];

  tell(
    "Why it stands here",
    (signal) => region({ signal, what: "the explanation", load, draw }).element,
  );
}

/**
 * @param {Api.ExplainCommentResponseJson} explanation
 * @param {string} [viewer]
 */
function blockNotice({ block, finalRank }, viewer) {
  if (!block) return false;
  const whom = block === "BLOCK_AUTHOR" ? "its author" : "all who replied to it";
  const effect = finalRank
    ? "They see a placeholder here, because it has replies. Other readers see the comment."
    : "So it is not listed for them.";
  return notice("info", `${viewer} has blocked ${whom}`, effect);
}

/**
 * @param {Api.ExplainCommentResponseJson} explanation
 * @param {string} [viewer]
 */
function summary({ strategy, score, rerankScore, finalRank, offlineRank, nonFinite }, viewer) {
  const rank = (place = 0) => (place ? count(place) : "Not listed");
  return tiles([
    ["Place", rank(finalRank), viewer ? `for ${viewer}` : "for an anonymous reader"],
    ["By score alone", rank(offlineRank), `under ${strategy}`],
    [
      "Score",
      number(nonFinite ? "NaN" : score),
      rerankScore !== undefined && `${number(rerankScore)} after rerank`,
    ],
  ]);
}

/**
 * @param {Api.ExplainCommentResponseJson} explanation
 * @returns {Record<string, Api.Double> | undefined}
 */
function decay(explanation) {
  if (!explanation.decay) return undefined;
  const { undecayedScore = 0, multiplier = 0, ageHours = 0, halfLifeHours = 0 } = explanation.decay;
  return {
    undecayed_score: undecayedScore,
    multiplier,
    age_hours: ageHours,
    half_life_hours: halfLifeHours,
  };
}

/**
 * @param {string} title
 * @param {Record<string, Api.Double>} [own]
 * @param {Record<string, Api.Double>} [other]
 */
function chart(title, own = {}, other = undefined) {
  const names = Object.keys(own).sort();
  if (!names.length) return false;
  const rows = names.map((name) => {
    const values = (other ? [own[name], other[name]] : [own[name]]).map(Number);
    const scale = [0, ...(other ? values : Object.values(own).map(Number))].filter(Number.isFinite);
    return h(
      "tr",
      { class: other && values[0] === values[1] && "level" },
      h("th", { scope: "row" }, h("code", name)),
      h(
        "td.bars",
        values.map((value, series) => bar(value, scale, series ? "series-0" : "series-1")),
      ),
      values.map((value) => h("td", number(value))),
    );
  });
  return h("table.terms", h("caption", title), h("tbody", rows));
}

/**
 * @param {number} value
 * @param {number[]} scale The values that must fit, 0 among them.
 * @param {string} series
 */
function bar(value, scale, series) {
  const low = Math.min(...scale);
  const span = Math.max(...scale) - low || 1;
  const length = Number.isFinite(value) ? value : 0;
  return styled(h("i", { class: series }), {
    "margin-left": `${(100 * (Math.min(length, 0) - low)) / span}%`,
    width: `${(100 * Math.abs(length)) / span}%`,
  });
}
