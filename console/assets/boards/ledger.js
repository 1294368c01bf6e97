import { call } from "../api.js";
import { h } from "../dom.js";
import { points } from "../format.js";
import { href } from "../router.js";
import { card, select } from "../ui/controls.js";
import { empty } from "../ui/notice.js";
import { pagedList } from "../ui/paged.js";
import { region } from "../ui/region.js";
import { userSearch } from "../ui/user-search.js";
import { account } from "./action.js";
import { adjust } from "./adjust.js";

/**
 * @param {Visit} visit
 * @param {Api.ListBoardsResponseJson} boards
 */
export function ledger(visit, { timeZone = "" }) {
  const userId = visit.params.get("user") ?? "";
  return [
    userSearch(userId, (user) => href("boards", { view: "ledger", user })),
    userId
      ? weekly(visit, userId, timeZone)
      : empty("Whose ledger?", "Enter a user's id, or follow a name from a leaderboard."),
  ];
}

/**
 * @param {Visit} visit
 * @param {string} userId
 * @param {string} timeZone
 */
function weekly(visit, userId, timeZone) {
  /**
   * @param {AbortSignal} signal
   * @param {string} [pageToken]
   */
  async function read(signal, pageToken) {
    const request = { userId, week: visit.params.get("week") ?? "", pageToken };
    const page = await call("LedgerService/GetLedger", request, signal);
    return { ...page, items: page.lines ?? [], token: page.nextPageToken };
  }

  /** @param {string} week */
  function open(week) {
    visit.remember({ week });
    reload();
  }

  const { element, reload } = region({
    signal: visit.signal,
    what: "the ledger",
    load: read,
    draw: (first, signal) => [
      summary(first, open),
      first.items.length
        ? pagedList(first, (token) => read(signal, token), row)
        : empty("No actions", "Nothing that a rule pays for in this week. Ids must match exactly."),
    ],
  });
  return card(
    `Ledger of ${userId}`,
    h(
      "div.row",
      h("button", { onclick: reload }, "Refresh"),
      h("button", { onclick: () => adjust(userId, timeZone, open) }, "Adjust points…"),
    ),
    element,
  );
}

/**
 * @param {Api.GetLedgerResponseJson} ledger
 * @param {(week: string) => void} open
 */
function summary({ week = "", weeks = [], points: total, lines }, open) {
  const picker = select([...new Set([week, ...weeks])].sort().reverse(), week, open);
  picker.ariaLabel = "Week";
  picker.dataset.focus = "week";
  return h(
    "div.summary.deed",
    h("div.row", picker, h("b", { role: "status" }, `Total: ${points(total)}`)),
    lines && [h("span.unit", "Worth"), h("span.unit", "Points")],
  );
}

/** @param {Api.LedgerLineJson} line */
function row(line) {
  const [worth, paid] = [Number(line.worth ?? 0), Number(line.points ?? 0)];
  return h(
    "li.deed",
    account(line),
    h("span.muted", { title: "Worth" }, points(worth)),
    h("b", { title: "Points", class: paid < 0 ? "bad" : paid < worth && "warn" }, points(paid)),
  );
}
