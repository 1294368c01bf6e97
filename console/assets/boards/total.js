import { h } from "../dom.js";
import { duration, plural, points } from "../format.js";
import { notice } from "../ui/notice.js";
import { inPoints, listed } from "./words.js";

/**
 * A user's score in one list, and the weeks that add up to it.
 * @param {Api.LedgerTotalJson} total
 * @param {{ board: string, channel: string }} list
 * @param {string | undefined} shownWeek
 * @param {(week: string) => void} open
 */
export function total(total, { board, channel }, shownWeek, open) {
  const { period = "", score, closed, weeks = [], halfLifeSeconds, actions = [] } = total;
  const where = `${board}${period === "all" ? "" : ` in ${period}`}${channel && `, in ${channel}`}`;
  const sum = weeks.reduce((sum, week) => sum + Number(week.points ?? 0), 0);
  const remarks = [
    weeks.length > 0 &&
      `${closed ? `Today's facts give ${points(sum)}, from` : "That is the sum of"} ${plural(weeks.length, "week")}.`,
    actions.length > 0 && `Only ${listed(actions)} count${actions.length > 1 ? "" : "s"} here.`,
    Boolean(halfLifeSeconds) &&
      `Points halve every ${duration(halfLifeSeconds)} here. The lines show them before they faded.`,
  ];
  const buttons = weeks.map(({ week = "", points: share }) =>
    h("button", h("span.muted", `${week}: `), h("b", points(share)), {
      "aria-pressed": String(week === shownWeek),
      "data-focus": week,
      onclick: () => open(week),
    }),
  );
  return h(
    "div.standing",
    h("p", h("b", `${inPoints(score ?? 0)} on ${where}.`), " ", remarks.filter(Boolean).join(" ")),
    buttons.length > 0 &&
      h("div.weeks", { role: "group", "aria-label": "Points by week" }, buttons),
  );
}

/**
 * Says if the lines may no longer be what a list's archived score came from.
 * @param {Api.GetLedgerResponseJson} ledger
 * @param {string} board
 */
export function closure({ total, closedBoards = [] }, board) {
  const title = total
    ? total.closed && `${total.period} is closed on ${board}`
    : closedBoards.length > 0 && `This week has a closed period on ${listed(closedBoards)}`;
  const advice =
    "A closed period keeps its scores until it is recomputed. These lines follow today's facts and rules.";
  return title && notice("info", title, advice);
}
