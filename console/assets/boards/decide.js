import { call } from "../api.js";
import { h } from "../dom.js";
import { plural } from "../format.js";
import { field } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { toast } from "../ui/toast.js";
import { acceptEffects, denyEffects } from "./effects.js";
import { newRequestId } from "./request-id.js";

/** @import { Case } from "./case.js" */

const MOST_PER_CALL = 100;

// The server takes a request for a retry only if the action's present decision and reason are the
// same, and came with this id. So one id serves for all that this tab sends, whichever dialog sends it.
const requestId = newRequestId();

export const ACCEPT = /** @type {const} */ ({
  decision: "DECISION_ACCEPT",
  verb: "Accept",
  outcome: "Accepted",
  effects: acceptEffects,
});
export const DENY = /** @type {const} */ ({
  decision: "DECISION_DENY",
  verb: "Deny",
  outcome: "Denied",
  effects: denyEffects,
});

/**
 * @param {typeof ACCEPT | typeof DENY} verdict
 * @param {Case[]} cases
 * @param {HTMLElement} heir Takes the focus from the button, which a decision disables.
 */
export async function decide(verdict, cases, heir) {
  // What is decided is what the dialog tells of, even if a row is redrawn behind it.
  const rest = cases.map((one) => ({ one, seen: one.line() }));
  const reviews = rest.map(({ seen }) => seen.review ?? {});
  const reason = h("input", { autocomplete: "off", placeholder: "Optional" });
  /** @type {Api.ReviewResultJson[]} */
  const results = [];
  const isAnswered = await ask({
    title: `${verdict.verb} ${plural(cases.length, "action")}?`,
    body: [h("p", verdict.effects(reviews)), field(reasonLabel(reviews), reason)],
    action: verdict.verb,
    danger: verdict === DENY,
    async run() {
      // A retry goes on from the call that failed.
      while (rest.length) {
        results.push(...(await send(verdict.decision, rest.slice(0, MOST_PER_CALL), reason.value)));
        rest.splice(0, MOST_PER_CALL);
      }
    },
  });
  if (!isAnswered) return;
  report(verdict.outcome, results);
  heir.focus({ preventScroll: true });
}

/** @param {Case} one */
export async function reopen(one) {
  report("Reopened", await send("DECISION_REOPEN", [{ one, seen: one.line() }], ""));
  one.element.focus({ preventScroll: true });
}

/**
 * @param {Api.ReviewRequestJson["decision"]} decision
 * @param {{ one: Case, seen: Api.LedgerLineJson }[]} cases
 * @param {string} reason
 */
async function send(decision, cases, reason) {
  const seenVersions = Object.fromEntries(
    cases.map(({ seen }) => [seen.actionId, seen.review?.version]),
  );
  const actionIds = cases.map(({ seen }) => seen.actionId ?? "");
  const request = { actionIds, seenVersions, decision, reason, requestId };
  const { results = [] } = await call("BoardAdminService/Review", request);
  for (const [at, result] of results.entries()) cases[at]?.one.settle(result);
  return results;
}

/** @param {Api.ReviewDetailsJson[]} reviews */
function reasonLabel(reviews) {
  const [first, second] = new Set(reviews.flatMap(({ addresseeId }) => addresseeId ?? []));
  if (!first) return "Reason, for the audit log";
  return second
    ? "Reason, shown only to whoever appealed or, with no appeal, acted"
    : `Reason, shown only to ${first}`;
}

/**
 * @param {string} verb
 * @param {Api.ReviewResultJson[]} results
 */
function report(verb, results) {
  const [done = 0, changed, gone] = ["OUTCOME_DONE", "OUTCOME_CHANGED", "OUTCOME_GONE"].map(
    (wanted) => results.filter(({ outcome }) => outcome === wanted).length,
  );
  const sentences = [
    done > 0 && `${verb} ${plural(done, "action")}.`,
    changed &&
      `${plural(changed, "action had changed, and was", "actions had changed, and were")} left alone.`,
    gone && `${plural(gone, "action is", "actions are")} gone.`,
  ];
  toast(sentences.filter(Boolean).join(" "), changed || !done ? "bad" : "good");
}
