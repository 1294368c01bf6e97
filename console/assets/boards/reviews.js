import { call } from "../api.js";
import { h } from "../dom.js";
import { plural } from "../format.js";
import { href } from "../router.js";
import { tabs } from "../ui/controls.js";
import { empty } from "../ui/notice.js";
import { listCard, pagedList } from "../ui/paged.js";
import { reviewCase } from "./case.js";
import { ACCEPT, DENY, decide } from "./decide.js";

/** @import { Case } from "./case.js" */

const WAITING = {
  title: "Review queue",
  order: "Oldest first",
  none: () => empty("Nothing is waiting", "Actions that are held or appealed show here."),
};
const DECIDED = {
  title: "Decided actions",
  order: "Latest first",
  none: () => empty("No decisions yet", "Actions that are accepted or denied show here."),
};
const ONE = {
  title: "One action",
  order: "",
  none: () => empty("It is gone", "Its user is erased."),
};

/**
 * @param {Visit} visit
 * @param {Api.ListBoardsResponseJson} boards
 */
export function reviews({ signal, params }, { timeZone = "" }) {
  const [actionId, decided] = [params.get("action") ?? "", params.get("show") === "decided"];
  const view = actionId ? ONE : decided ? DECIDED : WAITING;
  const views = tabs([
    [href("boards", { view: "review" }), "Waiting", view === WAITING],
    [href("boards", { view: "review", show: "decided" }), "Decided", view === DECIDED],
  ]);
  views.ariaLabel = "Reviews";
  return [
    h("div.row.spread", views, h("span.muted", `Times are in ${timeZone}`)),
    listCard({
      ...view,
      signal,
      what: "the reviews",
      async read(signal, pageToken) {
        const request = { pageToken, decided, actionId };
        const page = await call("BoardAdminService/ListReviews", request, signal);
        return { items: page.actions ?? [], token: page.nextPageToken };
      },
      draw: (first, next) =>
        view === WAITING
          ? queue(first, next, timeZone)
          : pagedList(first, next, (line) => reviewCase(line, timeZone).element),
    }),
  ];
}

/**
 * A row stays after its decision, so that the next one doesn't slide under the pointer.
 * @param {Batch<Api.LedgerLineJson>} first
 * @param {(token: string) => Promise<Batch<Api.LedgerLineJson>>} next
 * @param {string} timeZone
 */
function queue(first, next, timeZone) {
  /** @type {Set<Case>} */
  const waiting = new Set();
  const tally = h("span", { role: "status" });
  const forAll = [ACCEPT, DENY].map((verdict) =>
    h("button", `${verdict.verb} all shown…`, {
      onclick: () => decide(verdict, [...waiting], bar),
    }),
  );
  /** @type {HTMLElement} */
  const bar = h("div.summary.review-bar", { tabindex: -1 }, tally, h("div.row", forAll));

  /** @param {Case} one */
  function recount(one) {
    if (one.isWaiting()) waiting.add(one);
    else waiting.delete(one);
    tally.textContent = `${plural(waiting.size, "action")} on show to decide`;
    for (const button of forAll) button.disabled = !waiting.size;
  }

  return [bar, pagedList(first, next, (line) => reviewCase(line, timeZone, recount).element)];
}
