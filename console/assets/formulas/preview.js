import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { count, plural } from "../format.js";
import { byline, commentText, movement, scoreOf, votes } from "../ui/comment.js";
import { card, field, segments, select } from "../ui/controls.js";
import { empty } from "../ui/notice.js";
import { region } from "../ui/region.js";
import { startingTopic, topicPicker } from "../ui/topic-picker.js";
import { busiestTopics } from "./busiest.js";
import { faultNotice } from "./faults.js";

/** @import { Folder } from "./folder.js" */

/** @type {[string, string][]} */
const SCOPES = [
  ["", "One topic"],
  ["busiest", "Busiest topics"],
];

/**
 * How the drafts would reorder one topic, or the busiest, for an anonymous reader.
 * @param {Visit} visit
 * @param {Folder} folder
 * @param {(warnings: Api.PolicyFaultJson[]) => void} warn Is told of scores that are not finite.
 */
export function preview(visit, folder, warn) {
  const scopes = h("div.contents");
  const picker = h("div.contents");
  const pickers = h("div.contents");
  const held = h("p.held", { role: "status" });
  const holder = h("div.outcome");
  /** @type {Api.TopicSummaryJson | undefined} */
  let topic;
  /** @type {ReturnType<typeof region> | undefined} */
  let list;
  let strategy = "";
  let picked = "";
  let baseline = "";
  let scope = visit.params.get("scope") === "busiest" ? "busiest" : "";
  let ready = false;

  /**
   * @param {AbortSignal} signal
   * @returns {Promise<{ warnings?: Api.PolicyFaultJson[], faults?: Api.PolicyFaultJson[], view: Child }>}
   */
  async function load(signal) {
    const request = { edits: folder.edits(), strategy, baseline };
    if (scope) {
      const answer = await call("PolicyService/PreviewBusiestTopics", request, signal);
      return { ...answer, view: busiestTopics(answer, show) };
    }
    const { topicId } = topic ?? choose(await startingTopic(visit, signal)) ?? {};
    if (!topicId) {
      return { view: empty("No topic to try it on", "Publish a comment, and it shows here.") };
    }
    const answer = await call("PolicyService/PreviewStrategy", { ...request, topicId }, signal);
    const none = empty("No comments", "Choose a topic that has some.");
    return { ...answer, view: answer.entries ? order(answer) : none };
  }

  /** @param {Awaited<ReturnType<typeof load>>} outcome */
  function draw({ warnings = [], faults, view }) {
    if (ready) warn(warnings);
    slide(holder);
    return faults ? faultNotice(faults) : view;
  }

  /** @param {Api.TopicSummaryJson} [chosen] */
  function choose(chosen) {
    topic = chosen;
    const pick = (/** @type {Api.TopicSummaryJson} */ other) => {
      topic = other;
      refresh();
    };
    fill(picker, chosen && topicPicker(visit, chosen, pick));
    return chosen;
  }

  /** @param {Api.TopicPreviewJson} busy */
  function show({ topicId, title }) {
    visit.remember({ topic: topicId });
    choose({ topicId, title });
    setScope("");
  }

  /** @param {string} chosen */
  function setScope(chosen) {
    scope = chosen;
    visit.remember({ scope });
    picker.hidden = Boolean(scope);
    fill(scopes, segments("Scope", SCOPES, scope, setScope));
    refresh();
  }

  function refresh() {
    if (!ready || element.hidden) return;
    if (list) return list.reload();
    list = region({ signal: visit.signal, what: "the preview", load, draw });
    fill(holder, list.element);
  }

  const element = card("Preview", scopes, h("div.toolbar", picker, pickers), held, holder);
  element.classList.add("preview");
  setScope(scope);

  return {
    element,

    /** @param {string} [name] The strategy being edited. Another kind of file gets the one that was picked. */
    follow(name) {
      const names = folder.strategies();
      const inForce = Object.keys(folder.status.strategies ?? {}).sort();
      strategy = [name, picked].find((one) => one && names.includes(one)) ?? "";
      if (!inForce.includes(baseline)) baseline = "";
      const edited = select([["", "The default"], ...names], strategy, (value) => {
        [strategy, picked] = [value, value];
        refresh();
      });
      const against = select([["", "As saved"], ...inForce], baseline, (value) => {
        baseline = value;
        refresh();
      });
      fill(pickers, name !== strategy && field("Strategy", edited), field("Against", against));
    },

    /** The drafts have changed, and are not checked yet. */
    wait() {
      ready = false;
    },

    /** @param {string} why */
    hold(why) {
      held.textContent = why;
    },

    update() {
      ready = true;
      held.textContent = "";
      refresh();
    },
  };
}

/** @param {Api.PreviewStrategyResponseJson} preview */
function order({ entries = [], dropped = [], baseline, moved, meanShift = 0, totalSize }) {
  const summary = moved
    ? `${count(moved)} of ${plural(totalSize, "comment")} change places from ${baseline}, by ${Number(meanShift).toFixed(1)} on average.`
    : `The same order as ${baseline} gives now.`;
  return h(
    "div",
    h("p.summary", { class: Boolean(moved) && "info" }, summary),
    h("ol.list", { "aria-label": "After the edit" }, entries.map(row)),
    dropped.length > 0 && [
      h("h3.summary", "These would leave the first page"),
      h("ol.list", dropped.map(row)),
    ],
  );
}

/** @param {Api.PreviewEntryJson} entry */
function row(entry) {
  const { commentId, rank = 0, baselineRank = 0 } = entry;
  return h(
    "li.entry",
    { "data-comment": commentId },
    h("div.place", h("b", count(rank)), movement(baselineRank - rank)),
    h(
      "div",
      byline(entry, scoreOf(entry.nonFinite ? { score: "NaN" } : entry)),
      commentText(entry),
      h("div.facts", votes(entry)),
    ),
  );
}

/**
 * Call it just before the rows are replaced, and each new one glides from where its comment was.
 * @param {HTMLElement} holder
 */
function slide(holder) {
  if (matchMedia("(prefers-reduced-motion)").matches) return;
  const rows = () => [...holder.querySelectorAll("li")];
  const before = new Map(rows().map((row) => [row.dataset.comment, row.offsetTop]));
  queueMicrotask(() => {
    for (const row of rows()) {
      const shift = (before.get(row.dataset.comment) ?? row.offsetTop) - row.offsetTop;
      if (shift)
        row.animate({ translate: [`0 ${shift}px`, "0 0"] }, { duration: 350, easing: "ease" });
    }
  });
}
