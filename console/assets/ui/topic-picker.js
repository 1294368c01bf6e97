import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { messageOf } from "../error.js";
import { plural } from "../format.js";
import { field } from "./controls.js";

const STORED = "upthread.topic";
const PAUSE_MS = 150;

/**
 * The topic that the address names, or else the last one chosen, or else the latest.
 * @param {Visit} visit
 * @param {AbortSignal} signal
 */
export async function startingTopic(visit, signal) {
  const id = visit.params.get("topic") || sessionStorage.getItem(STORED);
  const { topics: [topic] = [] } = id
    ? await call("RerankService/BatchGetTopics", { topicIds: [id] }, signal)
    : await call("AdminService/FindTopics", { query: "" }, signal);
  if (topic) keep(visit, topic);
  return topic;
}

/**
 * A search box that lists topics as the user types.
 * @param {Visit} visit
 * @param {Api.TopicSummaryJson} chosen
 * @param {(topic: Api.TopicSummaryJson) => void} choose
 */
export function topicPicker(visit, chosen, choose) {
  const list = h("div", { id: "topics", role: "listbox", "aria-label": "Topics" });
  const remark = h("p.muted", { role: "status" });
  const popup = h("div.popup", { hidden: true, tabindex: -1 }, list, remark);
  const input = h("input", {
    role: "combobox",
    value: nameOf(chosen),
    placeholder: "Part of a title, or an id",
    autocomplete: "off",
    "aria-autocomplete": "list",
    "aria-controls": list.id,
    "aria-expanded": "false",
  });
  /** @type {Api.TopicSummaryJson[]} */
  let found = [];
  let active = 0;
  let search = new AbortController();
  let timer = 0;

  /** @param {string} query */
  function open(query) {
    reset();
    popup.hidden = false;
    input.ariaExpanded = "true";
    remark.textContent = "Searching…";
    timer = setTimeout(() => find(query, search.signal), query ? PAUSE_MS : 0);
  }

  function close() {
    reset();
    popup.hidden = true;
    input.ariaExpanded = "false";
    input.value = nameOf(chosen);
  }

  function reset() {
    clearTimeout(timer);
    search.abort();
    search = new AbortController();
    offer([]);
  }

  /**
   * @param {string} query
   * @param {AbortSignal} signal
   */
  async function find(query, signal) {
    try {
      const { topics = [], partial } = await call("AdminService/FindTopics", { query }, signal);
      if (signal.aborted) return;
      offer(topics);
      if (partial) remark.textContent = "Not every title was searched. An id is always found.";
      else remark.textContent = topics.length ? "" : "No topic matches.";
    } catch (error) {
      if (!signal.aborted) remark.textContent = messageOf(error);
    }
  }

  /** @param {Api.TopicSummaryJson[]} topics */
  function offer(topics) {
    found = topics;
    fill(
      list,
      topics.map((topic, place) =>
        h(
          "div",
          { id: `topic-${place}`, role: "option", onclick: () => pick(topic) },
          h("div", nameOf(topic)),
          h("small", `${topic.topicId} · ${plural(topic.commentCount, "comment")}`),
        ),
      ),
    );
    activate(0);
  }

  /** @param {number} place */
  function activate(place) {
    active = found.length ? (place + found.length) % found.length : 0;
    for (const option of list.children) option.ariaSelected = "false";
    const option = list.children[active];
    if (!option) return input.removeAttribute("aria-activedescendant");
    option.ariaSelected = "true";
    option.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", option.id);
  }

  /** @param {Api.TopicSummaryJson} topic */
  function pick(topic) {
    chosen = topic;
    keep(visit, topic);
    close();
    choose(topic);
  }

  input.addEventListener("input", () => open(input.value.trim()));
  input.addEventListener("blur", close);
  input.addEventListener("click", () => {
    if (!popup.hidden) return;
    input.select();
    open("");
  });
  input.addEventListener("keydown", (event) => {
    const topic = found[active];
    if (event.isComposing) return;
    if (event.key === "ArrowDown" && popup.hidden) open("");
    else if (event.key === "ArrowDown") activate(active + 1);
    else if (event.key === "ArrowUp") activate(active - 1);
    else if (event.key === "Enter" && topic) pick(topic);
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  });
  // Otherwise the input would lose focus, and close the list, before the click lands.
  popup.addEventListener("mousedown", (event) => event.preventDefault());

  return h("div.picker", field("Topic", input), popup);
}

/** @param {Api.TopicSummaryJson} topic */
function nameOf(topic) {
  return topic.title || topic.topicId || "";
}

/**
 * @param {Visit} visit
 * @param {Api.TopicSummaryJson} topic
 */
function keep(visit, { topicId = "" }) {
  sessionStorage.setItem(STORED, topicId);
  visit.remember({ topic: topicId });
}
