import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { count, plural } from "../format.js";
import { byline, commentText, movement, scoreOf, votes } from "../ui/comment.js";
import { card, field, select } from "../ui/controls.js";
import { empty, notice } from "../ui/notice.js";
import { region } from "../ui/region.js";
import { startingTopic, topicPicker } from "../ui/topic-picker.js";

/** @import { Folder } from "./folder.js" */

/**
 * How the drafts would reorder a topic.
 * @param {Visit} visit
 * @param {Folder} folder
 */
export function preview(visit, folder) {
  const picker = h("div.contents");
  const pickers = h("div.contents");
  const held = h("p.held", { role: "status" });
  const holder = h("div.outcome");
  /** @type {Api.TopicSummaryJson | undefined} */
  let topic;
  /** @type {ReturnType<typeof region> | undefined} */
  let list;
  let strategy = "";
  let baseline = "";
  let ready = false;

  /** @param {AbortSignal} signal */
  async function load(signal) {
    if (!topic) {
      topic = await startingTopic(visit, signal);
      if (!topic) return undefined;
      fill(
        picker,
        topicPicker(visit, topic, (chosen) => {
          topic = chosen;
          refresh();
        }),
      );
    }
    const request = { topicId: topic.topicId, edits: folder.edits(), strategy, baseline };
    return call("PolicyService/PreviewStrategy", request, signal);
  }

  /** @param {Api.PreviewStrategyResponseJson | undefined} answer */
  function draw(answer) {
    if (!answer) return empty("No topic to try it on", "Publish a comment, and it shows here.");
    const [fault] = answer.faults ?? [];
    if (fault) return notice("bad", `${fault.path ?? "The folder"} has a fault`, fault.message);
    if (!answer.entries?.length) return empty("No comments", "Choose a topic that has some.");
    slide(holder);
    return order(answer);
  }

  function refresh() {
    if (!ready || element.hidden) return;
    if (list) return list.reload();
    list = region({ signal: visit.signal, what: "the preview", load, draw });
    fill(holder, list.element);
  }

  const element = card(
    "Preview",
    h("span.muted", "The first page, for an anonymous reader"),
    h("div.toolbar", picker, pickers),
    held,
    holder,
  );
  element.classList.add("preview");

  return {
    element,

    /** @param {string} [name] The strategy being edited. Another kind of file keeps the last. */
    follow(name) {
      const names = folder.strategies();
      const inForce = Object.keys(folder.status.strategies ?? {}).sort();
      strategy = [name, strategy].find((one) => one && names.includes(one)) ?? names[0] ?? "";
      if (!inForce.includes(baseline)) baseline = "";
      const edited = select(names, strategy, (value) => {
        strategy = value;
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
    h("div", byline(entry, scoreOf(entry)), commentText(entry), h("div.facts", votes(entry))),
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
