import { call } from "../api.js";
import { h } from "../dom.js";
import { href } from "../router.js";
import { heading, tabs } from "../ui/controls.js";
import { empty } from "../ui/notice.js";
import { auditCard } from "./audit.js";
import { commentsCard, filteredComments, total } from "./comments.js";
import { watchDecisions } from "./decide.js";
import { usersView } from "./users.js";

/** @import { List } from "./comments.js" */

export const path = "moderation";
export const title = "Moderation";

/** @type {List} */
const PENDING = {
  title: "Pending",
  request: { filter: "FILTER_PENDING" },
  order: "Oldest first",
  none: () => empty("Nothing is waiting", "Comments that are posted as pending show here."),
};
/** @type {List} */
const REPORTED = {
  title: "Reported",
  request: { filter: "FILTER_REPORTED" },
  order: "Most reported first",
  none: () => empty("No reports stand", "Comments that readers report show here."),
};
/** @type {List} */
const DELETED = {
  title: "Deleted",
  request: { filter: "FILTER_DELETED" },
  order: "Latest first",
  none: () => empty("Nothing is deleted", "Deleted comments show here until they are purged."),
};

/** @param {Visit} visit */
export function render(visit) {
  const view = visit.params.get("view") || "pending";
  const [pending, reported] = [counter(PENDING, visit.signal), counter(REPORTED, visit.signal)];
  const recount = () => {
    pending.update();
    reported.update();
  };
  /** @type {[string, Child][]} */
  const views = [
    ["pending", pending.label],
    ["reported", reported.label],
    ["deleted", "Deleted"],
    ["user", "Users"],
    ["audit", "Audit"],
  ];
  recount();
  watchDecisions(visit.signal, recount);
  return [
    heading(
      title,
      "Comments from all topics that need a decision.",
      tabs(views.map(([name, label]) => [href(path, { view: name }), label, name === view])),
    ),
    content(view, visit, recount),
  ];
}

/**
 * @param {string} view
 * @param {Visit} visit
 * @param {() => void} loaded
 */
function content(view, visit, loaded) {
  const userId = visit.params.get("user") ?? "";
  switch (view) {
    case "user":
      return usersView(visit);
    case "audit":
      return auditCard(userId ? `Decisions on ${userId}` : "Audit log", { userId }, visit.signal);
    case "comment":
      return commentView(visit);
    case "deleted":
      return filteredComments(visit, DELETED);
    default:
      return filteredComments(visit, { ...(view === "reported" ? REPORTED : PENDING), loaded });
  }
}

/** @param {Visit} visit */
function commentView({ params, signal }) {
  const ids = { topicId: params.get("topic") ?? "", commentId: params.get("comment") ?? "" };
  const history = h("div.contents", auditCard("History", ids, signal));
  watchDecisions(signal, () => history.replaceChildren(auditCard("History", ids, signal)));
  /** @type {List} */
  const list = {
    title: "Comment",
    order: "",
    request: { filter: "FILTER_ONE", ...ids },
    none: () => empty("No such comment", "It is unknown, or was purged or erased."),
  };
  return [commentsCard(list, signal), history];
}

/**
 * A tab's label, with the length of its list.
 * @param {List} list
 * @param {AbortSignal} signal
 */
function counter({ title, request }, signal) {
  const figure = h("span.count");
  let timer = 0;

  async function read() {
    // The list below says why a call fails.
    const page = await call("AdminService/FindComments", { ...request, pageSize: 1 }, signal).catch(
      () => undefined,
    );
    figure.textContent = page ? total(page) : "";
  }

  /** A bulk decision calls it for each of its rows. */
  function update() {
    clearTimeout(timer);
    timer = setTimeout(read, 100);
  }

  return { label: [`${title} `, figure], update };
}
