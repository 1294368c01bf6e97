import { call } from "../api.js";
import { href } from "../router.js";
import { heading, tabs } from "../ui/controls.js";
import { empty } from "../ui/notice.js";
import { listCard, pagedList } from "../ui/paged.js";
import { userSearch } from "../ui/user-search.js";
import { caseRows } from "./cases.js";

export const path = "moderation";
export const title = "Moderation";

const PENDING = /** @type {const} */ ({
  name: "pending",
  label: "Pending",
  filter: "FILTER_PENDING",
  order: "Oldest first",
  none: () => empty("Nothing is waiting", "Comments that are posted as pending show here."),
});
const REPORTED = /** @type {const} */ ({
  name: "reported",
  label: "Reported",
  filter: "FILTER_REPORTED",
  order: "Most reported first",
  none: () => empty("No reports stand", "Comments that readers report show here."),
});
const BY_USER = /** @type {const} */ ({
  name: "user",
  label: "By user",
  filter: "FILTER_BY_USER",
  order: "Newest first, deleted ones too",
  none: () => empty("No comments", "This user has written none. Ids must match exactly."),
});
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
    view === BY_USER && userSearch(userId, (user) => href(path, { view: view.name, user })),
    view === BY_USER && !userId
      ? empty("Whose comments?", "Enter a user's id, or follow an author's name from any list.")
      : queue(view, userId, signal),
  ];
}

/**
 * @param {(typeof VIEWS)[number]} view
 * @param {string} userId
 * @param {AbortSignal} signal
 */
function queue({ label, filter, order, none }, userId, signal) {
  return listCard({
    signal,
    title: userId ? `By ${userId}` : label,
    order,
    what: "the comments",
    async read(signal, pageToken) {
      const page = await call("AdminService/FindComments", { filter, userId, pageToken }, signal);
      return { items: page.comments ?? [], token: page.nextPageToken };
    },
    none,
    draw: (first, next) => pagedList(first, next, caseRows()),
  });
}
