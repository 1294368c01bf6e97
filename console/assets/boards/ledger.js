import { call } from "../api.js";
import { h } from "../dom.js";
import { points } from "../format.js";
import { href } from "../router.js";
import { card, select } from "../ui/controls.js";
import { empty } from "../ui/notice.js";
import { pagedList } from "../ui/paged.js";
import { region } from "../ui/region.js";
import { userSearch } from "../ui/user-search.js";
import { actionByline, quote } from "./action.js";
import { adjuster } from "./adjust.js";
import { closure, total } from "./total.js";

/** A line with one of these is, or was, a matter for a reviewer. */
const REVIEWED = [
  "REASON_SHARED_DEVICE",
  "REASON_NETWORK_BURST",
  "REASON_APPEALED",
  "REASON_ACCEPTED",
  "REASON_DENIED",
];

/**
 * @param {Visit} visit
 * @param {Api.ListBoardsResponseJson} boards
 */
export function ledger(visit, boards) {
  const userId = visit.params.get("user") ?? "";
  return [
    userSearch(userId, (user) => href("boards", { view: "ledger", user, ...listOf(visit) })),
    userId
      ? weekly(visit, userId, boards)
      : empty("Whose ledger?", "Enter a user's id, or follow a name from a leaderboard."),
  ];
}

/**
 * The leaderboard's list that the ledger is narrowed to, if any.
 * @param {Visit} visit
 */
function listOf({ params }) {
  /** @param {string} name */
  const param = (name) => params.get(name) ?? "";
  return { board: param("board"), period: param("period"), channel: param("channel") };
}

/**
 * @param {Visit} visit
 * @param {string} userId
 * @param {Api.ListBoardsResponseJson} boards
 */
function weekly(visit, userId, { boards = [], timeZone = "" }) {
  /**
   * @param {AbortSignal} signal
   * @param {object} [more]
   */
  async function read(signal, more) {
    const request = { userId, week: visit.params.get("week") ?? "", ...listOf(visit), ...more };
    const page = await call("LedgerService/GetLedger", request, signal);
    return { ...page, items: page.lines ?? [], token: page.nextPageToken };
  }

  /** @param {string} week */
  function open(week) {
    visit.remember({ week });
    reload();
  }

  /**
   * @param {Awaited<ReturnType<typeof read>>} first
   * @param {AbortSignal} signal
   */
  function draw(first, signal) {
    // The current period may end before the next page is read.
    const period = first.total?.period;
    return [
      first.total && total(first.total, listOf(visit), first.week, open),
      closure(first, listOf(visit).board),
      summary(first, open),
      first.items.length
        ? pagedList(
            first,
            (pageToken) => read(signal, { pageToken, period }),
            (line) => row(line, timeZone),
          )
        : empty("No actions", "Nothing that a rule pays for in this week. Ids must match exactly."),
    ];
  }

  const { element, reload } = region({
    signal: visit.signal,
    what: "the ledger",
    load: read,
    draw,
  });
  const adjust = adjuster(userId, timeZone, (week) => {
    if (!week || visit.signal.aborted) return void reload();
    // The adjustment may not count in the list that is on show.
    visit.remember({ week, board: "", period: "", channel: "" });
    scope.value = "";
    reload();
  });
  const leaderboards = boards.filter(({ of }) => of === "users").map(({ name = "" }) => name);
  const scope = select([["", "All actions"], ...leaderboards], listOf(visit).board, (board) => {
    visit.remember({ board, period: "", channel: "", week: "" });
    reload();
  });
  scope.ariaLabel = "Board";
  return card(
    `Ledger of ${userId}`,
    h(
      "div.row",
      scope,
      h("a", { href: href("boards", { view: "account", user: userId }) }, "Balance and badges"),
      h("button", { onclick: reload }, "Refresh"),
      h("button", { onclick: adjust }, "Adjust points…"),
    ),
    element,
  );
}

/**
 * @param {Api.GetLedgerResponseJson} ledger
 * @param {(week: string) => void} open
 */
function summary({ week = "", weeks = [], points: sum, lines, timeZone }, open) {
  const picker = select([...new Set([week, ...weeks])].sort().reverse(), week, open);
  picker.ariaLabel = "Week";
  picker.dataset.focus = "week";
  return h(
    "div.summary.deed",
    h(
      "div.row",
      picker,
      h("b", { role: "status" }, `Total: ${points(sum)}`),
      h("span.muted", `Times are in ${timeZone}`),
    ),
    lines && [h("span.unit", "Worth"), h("span.unit", "Points")],
  );
}

/**
 * @param {Api.LedgerLineJson} line
 * @param {string} timeZone
 */
function row(line, timeZone) {
  const { actionId, explanation, appeal, reasons = [] } = line;
  const [worth, paid] = [Number(line.worth ?? 0), Number(line.points ?? 0)];
  const isReviewed = actionId && reasons.some((reason) => REVIEWED.includes(reason));
  const review = href("boards", { view: "review", action: actionId });
  return h(
    "li.deed",
    h(
      "div.action",
      actionByline(line, timeZone),
      explanation && h("p.text", explanation),
      appeal && quote("Appeal", appeal),
      isReviewed && h("a", { href: review }, "Open its review"),
    ),
    h("span.muted", { title: "Worth" }, points(worth)),
    h("b", { title: "Points", class: paid < 0 ? "bad" : paid < worth && "warn" }, points(paid)),
  );
}
