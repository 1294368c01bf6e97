import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { plural, points } from "../format.js";
import { field } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { badge, empty } from "../ui/notice.js";
import { listCard, pagedList } from "../ui/paged.js";
import { toast } from "../ui/toast.js";
import { account } from "./action.js";
import { ledgerLink } from "./links.js";

const MOST_PER_CALL = 100;

const ACCEPT = /** @type {const} */ ({
  decision: "DECISION_ACCEPT",
  verb: "Accept",
  effect: "This lifts a hold, a ring's discount and a judgement of low quality. Caps still apply.",
  outcome: "Accepted",
});
const DENY = /** @type {const} */ ({
  decision: "DECISION_DENY",
  verb: "Deny",
  effect: "Points that are held or discounted stay unpaid.",
  outcome: "Denied",
});
const VERDICTS = [ACCEPT, DENY];

/**
 * @typedef {typeof ACCEPT | typeof DENY} Verdict
 * @typedef {{ actionId: string, settle: (verdict: Verdict) => void }} Case
 */

/** @param {Visit} visit */
export function reviews({ signal }) {
  return listCard({
    signal,
    title: "Review queue",
    order: "Oldest first",
    what: "the queue",
    async read(signal, pageToken) {
      const page = await call("BoardAdminService/ListReviews", { pageToken }, signal);
      return { items: page.actions ?? [], token: page.nextPageToken };
    },
    none: () => empty("Nothing is waiting", "Actions that are held or appealed show here."),
    draw: queue,
  });
}

/**
 * A row stays after its decision, so that the next one doesn't slide under the pointer.
 * @param {Batch<Api.LedgerLineJson>} first
 * @param {(token: string) => Promise<Batch<Api.LedgerLineJson>>} next
 */
function queue(first, next) {
  /** @type {Set<Case>} */
  const undecided = new Set();
  const tally = h("span", { role: "status" });
  const forAll = VERDICTS.map((verdict) =>
    h("button", `${verdict.verb} all shown…`, {
      onclick: () => decide(verdict, [...undecided], bar),
    }),
  );
  /** @type {HTMLElement} */
  const bar = h("div.summary.row.spread", { tabindex: -1 }, tally, h("div.row", forAll));

  function recount() {
    tally.textContent = `${plural(undecided.size, "action")} on show to decide`;
    for (const button of forAll) button.disabled = !undecided.size;
  }

  /** @param {Api.LedgerLineJson} line */
  function row(line) {
    const { actionId = "", userId, worth, reasons = [] } = line;
    const isAppealed = reasons.includes("REASON_APPEALED");
    const state = h(
      "span.contents",
      isAppealed ? badge("info", "Appealed") : badge("warn", "Held"),
    );
    const buttons = VERDICTS.map((verdict) =>
      h("button", { onclick: () => decide(verdict, [one], element) }, `${verdict.verb}…`),
    );
    /** @type {HTMLElement} */
    const element = h(
      "li.case",
      { tabindex: -1 },
      account(line, userId && h("b", ledgerLink(userId))),
      h("div.row", state, h("span.muted", `Worth ${points(worth)}`)),
      h("div.row", buttons),
    );
    /** @type {Case} */
    const one = {
      actionId,
      settle(verdict) {
        fill(state, badge(verdict === ACCEPT ? "good" : "bad", verdict.outcome));
        for (const button of buttons) button.disabled = true;
        undecided.delete(one);
        recount();
      },
    };
    undecided.add(one);
    recount();
    return element;
  }

  return [bar, pagedList(first, next, row)];
}

/**
 * @param {Verdict} verdict
 * @param {Case[]} cases
 * @param {HTMLElement} heir Takes the focus from the button, which a decision disables.
 */
async function decide(verdict, cases, heir) {
  const { decision, verb, effect, outcome } = verdict;
  const actions = plural(cases.length, "action");
  const reason = h("input", { autocomplete: "off", placeholder: "Optional" });
  const done = await ask({
    title: `${verb} ${actions}?`,
    body: [h("p", effect), field("Reason, which the user can see", reason)],
    action: verb,
    danger: verdict === DENY,
    async run() {
      // A retry goes on from the call that failed.
      while (cases.length) {
        const actionIds = cases.slice(0, MOST_PER_CALL).map(({ actionId }) => actionId);
        await call("BoardAdminService/Review", { actionIds, decision, reason: reason.value });
        for (const one of cases.splice(0, MOST_PER_CALL)) one.settle(verdict);
      }
    },
  });
  if (!done) return;
  toast(`${outcome} ${actions}.`);
  heir.focus({ preventScroll: true });
}
