import { call } from "../api.js";
import { h } from "../dom.js";
import { field, heading, idInput, select } from "../ui/controls.js";
import { empty } from "../ui/notice.js";
import { region } from "../ui/region.js";
import { startingTopic, topicPicker } from "../ui/topic-picker.js";
import { comparison } from "./comparison.js";

export const path = "thread";
export const title = "Thread";

/** @param {Visit} visit */
export function render(visit) {
  const { element } = region({
    signal: visit.signal,
    what: "the thread",
    load: (signal) =>
      Promise.all([
        startingTopic(visit, signal),
        call("PolicyService/GetPolicyStatus", {}, signal),
      ]),
    draw: ([topic, { strategies = {} }]) =>
      topic
        ? thread(visit, topic, Object.keys(strategies).sort())
        : empty("No topics yet", "Publish a comment, or import some, and it shows here."),
  });
  return [heading(title, "One topic under two strategies, as any reader sees it."), element];
}

/**
 * @param {Visit} visit
 * @param {Api.TopicSummaryJson} topic
 * @param {string[]} strategies
 */
function thread(visit, topic, strategies) {
  /** @param {string} name */
  const known = (name) => strategies.find((strategy) => strategy === visit.params.get(name));
  const choices = {
    topic: topic.topicId ?? "",
    comment: visit.params.get("comment") ?? "",
    viewer: visit.params.get("viewer") ?? "",
    visitor: visit.params.get("visitor") ?? "",
    left: known("left") ?? "",
    right: known("right") ?? (strategies.includes("top") ? "top" : (strategies[0] ?? "")),
  };
  const lists = comparison(choices, visit.signal);

  /** @param {Partial<typeof choices>} change */
  function choose(change) {
    visit.remember(Object.assign(choices, change));
    lists.restart();
  }

  /**
   * @param {"viewer" | "visitor"} name
   * @param {string} placeholder
   */
  function box(name, placeholder) {
    const input = idInput(choices[name], { placeholder });
    input.addEventListener("change", () => choose({ [name]: input.value }));
    return input;
  }

  return [
    h(
      "div.toolbar",
      topicPicker(visit, topic, ({ topicId }) => choose({ topic: topicId, comment: "" })),
      field("View as reader", box("viewer", "Anonymous")),
      field("Visitor id", box("visitor", "None")),
      field(
        "Strategy",
        select([["", "As served"], ...strategies], choices.left, (left) => choose({ left })),
      ),
      field(
        "Compare with",
        select(strategies, choices.right, (right) => choose({ right })),
      ),
      h("button", { onclick: () => lists.reload() }, "Refresh"),
    ),
    lists.element,
  ];
}
