import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { count } from "../format.js";
import { href } from "../router.js";
import { field, idInput, select } from "../ui/controls.js";
import { empty, notice } from "../ui/notice.js";
import { listCard } from "../ui/paged.js";
import { topicPicker } from "../ui/topic-picker.js";
import { Queue } from "./queue.js";

/**
 * @typedef {object} List
 * @property {string} title
 * @property {string} order
 * @property {Api.FindCommentsRequestJson} request
 * @property {() => Child} none
 * @property {() => void} [loaded]
 */

/**
 * @param {List} list
 * @param {AbortSignal} signal
 */
export function commentsCard({ title, order, request, none, loaded }, signal) {
  /** @type {Api.FindCommentsResponseJson} */
  let first = {};
  return listCard({
    signal,
    title,
    order,
    what: "the comments",
    async read(signal, pageToken) {
      const page = await call("AdminService/FindComments", { ...request, pageToken }, signal);
      if (!pageToken) first = page;
      loaded?.();
      return { items: page.comments ?? [], token: page.nextPageToken };
    },
    none: () => [cutShort(request, first), none()],
    draw: (batch, next, signal) => [
      cutShort(request, first),
      h("p.total", `${total(first)} in this list when it was read`),
      new Queue(batch, next, signal).elements,
    ],
  });
}

/** @param {Api.FindCommentsResponseJson} page */
export function total({ totalSize, partial }) {
  return `${count(totalSize)}${partial ? "+" : ""}`;
}

/**
 * @param {Api.FindCommentsRequestJson} request
 * @param {Api.FindCommentsResponseJson} page
 */
function cutShort({ query, byRisk }, { partial }) {
  const advice = "Choose a topic or an author, or work through these and refresh.";
  return partial && (query || byRisk) && notice("info", "Only the first 5,000 were read", advice);
}

/**
 * A list under the boxes that narrow and sort it.
 * @param {Visit} visit
 * @param {List} list
 */
export function filteredComments(visit, list) {
  const { params } = visit;
  const holder = h("div.contents");
  let life = new AbortController();

  function draw() {
    life.abort();
    life = new AbortController();
    const [topicId, userId, query] = ["topic", "author", "text"].map(
      (name) => params.get(name) || undefined,
    );
    const byRisk = params.get("order") === "risk";
    const narrowed = {
      ...list,
      order: byRisk ? "Likeliest to be removed first" : list.order,
      request: { topicId, userId, query, byRisk, ...list.request },
      none:
        topicId || userId || query
          ? () => empty("Nothing matches", "Clear the filters to see the whole list.")
          : list.none,
    };
    fill(holder, commentsCard(narrowed, AbortSignal.any([visit.signal, life.signal])));
  }

  /** @param {Record<string, string | undefined>} choices */
  function choose(choices) {
    visit.remember(choices);
    draw();
  }

  /** @param {string} name */
  function box(name) {
    const input = idInput(params.get(name) ?? "", {});
    input.addEventListener("change", () => choose({ [name]: input.value }));
    return input;
  }

  draw();
  const unfiltered = href("moderation", {
    view: params.get("view") ?? "",
    user: params.get("user") ?? "",
  });
  return [
    h(
      "div.toolbar",
      topicPicker(visit, { topicId: params.get("topic") ?? "" }, draw),
      !list.request.userId && field("Author's id", box("author")),
      field("Text holds", box("text")),
      field(
        "Order",
        select(
          [
            ["", list.order],
            ["risk", "Removal risk"],
          ],
          params.get("order") ?? "",
          (order) => choose({ order }),
        ),
      ),
      h("a.button", { href: unfiltered }, "Clear filters"),
    ),
    holder,
  ];
}
