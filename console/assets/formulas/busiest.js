import { h } from "../dom.js";
import { count, plural } from "../format.js";
import { table } from "../ui/controls.js";
import { badge, empty } from "../ui/notice.js";

/**
 * What an edit would do to the busiest topics: in all, and to each.
 * @param {Api.PreviewBusiestTopicsResponseJson} preview
 * @param {(topic: Api.TopicPreviewJson) => void} [show] Makes each topic's name a button.
 */
export function busiestTopics({ topics = [], skipped }, show) {
  if (!topics.length)
    return empty("No topic to try it on", "Publish a comment, and it shows here.");
  /** @param {(topic: Api.TopicPreviewJson) => unknown} value */
  const sum = (value) => topics.reduce((total, topic) => total + Number(value(topic) ?? 0), 0);
  const moved = sum((topic) => topic.moved);
  const places = sum(({ moved = 0, meanShift = 0 }) => moved * Number(meanShift));
  const where = topics.length > 1 ? `the ${topics.length} busiest topics` : "the busiest topic";
  const summary = moved
    ? [
        `In ${where}, ${count(moved)} of ${plural(
          sum((topic) => topic.totalSize),
          "comment",
        )} change places, by ${(places / moved).toFixed(1)} on average. `,
        `First pages get ${plural(
          sum((topic) => topic.newLeader),
          "new leader",
        )} and ${plural(
          sum((topic) => topic.newOnFirstPage),
          "new comment",
        )}.`,
      ]
    : `Nothing moves in ${where}.`;

  /** @param {Api.TopicPreviewJson} topic */
  function row(topic) {
    const name = topic.title || topic.topicId;
    return [
      [
        show ? h("button.link", { onclick: () => show(topic) }, name) : name,
        topic.newLeader && [" ", badge("info", "New leader")],
      ],
      [
        `${count(topic.moved)} of ${count(topic.totalSize)}`,
        Boolean(topic.moved) && h("small", `by ${Number(topic.meanShift).toFixed(1)}`),
      ],
      count(topic.newOnFirstPage),
    ];
  }

  return h(
    "div.busiest",
    h(
      "p.summary",
      { class: moved > 0 && "info" },
      summary,
      Boolean(skipped) && ` Left out for lack of time: ${plural(skipped, "topic")}.`,
    ),
    table(["Topic", "Move", "New in top\u00a020"], topics.map(row)),
  );
}
