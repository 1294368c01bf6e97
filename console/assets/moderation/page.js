import { call } from "../api.js";
import { h } from "../dom.js";
import { href } from "../router.js";
import { card, field, heading, tabs } from "../ui/controls.js";
import { empty } from "../ui/notice.js";
import { pagedList } from "../ui/paged.js";
import { region } from "../ui/region.js";
import { caseRows } from "./cases.js";

export const path = "moderation";
export const title = "Moderation";

const PENDING = {
  name: "pending",
  label: "Pending",
  filter: "FILTER_PENDING",
  order: "Oldest first",
  none: () => empty("Nothing is waiting", "Comments that are posted as pending show here."),
};
const REPORTED = {
  name: "reported",
  label: "Reported",
  filter: "FILTER_REPORTED",
  order: "Most reported first",
  none: () => empty("No reports stand", "Comments that readers report show here."),
};
const BY_USER = {
  name: "user",
  label: "By user",
  filter: "FILTER_BY_USER",
  order: "Newest first, deleted ones too",
  none: () => empty("No comments", "This user has written none. Ids must match exactly."),
};
const VIEWS = [PENDING, REPORTED, BY_USER];

/** @param {Visit} visit */
export function render({ params, signal }) {
  const view = VIEWS.find(({ name }) => name === params.get("view")) ?? PENDING;
  const userId = view === BY_USER ? (params.get("user") ?? "") : "";
  return [
    heading(
      title,
      "Comments from all topics that need a decision.",
      tabs(VIEWS.map((one) => [href(path, { view: one.name }), one.label, one === view])),
    ),
    view === BY_USER && userSearch(userId),
    view === BY_USER && !userId
      ? empty("Whose comments?", "Enter a user's id, or follow an author's name from any list.")
      : queue(view, userId, signal),
  ];
}

/** @param {string} userId */
function userSearch(userId) {
  const input = h("input", { value: userId, required: true, spellcheck: "false" });
  return h(
    "form.toolbar",
    {
      onsubmit(event) {
        event.preventDefault();
        location.hash = href(path, { view: BY_USER.name, user: input.value });
      },
    },
    field("User id", input),
    h("button", "Find"),
  );
}

/**
 * @param {typeof PENDING} view
 * @param {string} userId
 * @param {AbortSignal} signal
 */
function queue({ label, filter, order, none }, userId, signal) {
  /**
   * @param {AbortSignal} signal
   * @param {string} [pageToken]
   */
  async function find(signal, pageToken) {
    const page = await call("AdminService/FindComments", { filter, userId, pageToken }, signal);
    return { items: page.comments ?? [], token: page.nextPageToken };
  }

  const { element, reload } = region({
    signal,
    what: "the comments",
    load: find,
    draw: (first, signal) =>
      first.items.length || first.token
        ? pagedList(first, (token) => find(signal, token), caseRows())
        : none(),
  });
  return card(
    userId ? `By ${userId}` : label,
    h("div.row", h("span.muted", order), h("button", { onclick: reload }, "Refresh")),
    element,
  );
}
