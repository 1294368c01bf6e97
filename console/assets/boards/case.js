import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { commentText, time } from "../ui/comment.js";
import { badge, notice } from "../ui/notice.js";
import { actionButton } from "../ui/toast.js";
import { actionByline, quote } from "./action.js";
import { ACCEPT, DENY, decide, reopen } from "./decide.js";
import { ledgerLink } from "./links.js";
import { inPoints, listed } from "./words.js";

/**
 * @typedef {object} Case One row of a list of reviews.
 * @property {HTMLElement} element
 * @property {() => Api.LedgerLineJson} line What the row shows.
 * @property {() => boolean} isWaiting
 * @property {(result: Api.ReviewResultJson) => void} settle
 */

/** @type {Record<string, string>} What can be appealed against. */
const GROUNDS = {
  REASON_LOW_QUALITY: "a judgement of low quality",
  REASON_SHARED_DEVICE: "a hold for a device that many accounts share",
  REASON_NETWORK_BURST: "a hold for a burst from one network",
  REASON_RING: "a ring's discount",
};

/** @type {Record<string, string>} Why an action earns nothing, apart from any decision. */
const FINDINGS = {
  REASON_UNDONE: "It, or what it was done to, is taken back or not shown.",
  REASON_OWN: "It was done to the user's own comment or topic.",
  REASON_EXCLUDED_CHANNEL: "Its channel earns no points.",
  REASON_LOW_QUALITY: "The comment does not meet the bar for quality.",
  REASON_SHARED_DEVICE: "It came from a device that many accounts share.",
  REASON_NETWORK_BURST: "It came in a burst from one network.",
};

/**
 * The buttons are at the top of the row, and always the same three, so none ever moves.
 * @param {Api.LedgerLineJson} line
 * @param {string} timeZone
 * @param {(one: Case) => void} [changed] Is called at once, and after each change.
 * @returns {Case}
 */
export function reviewCase(line, timeZone, changed) {
  const [state, body, ruling] = [h("div.row"), h("div.action"), h("p.ruling.muted")];
  const refusal = h("div.contents");
  const buttons = [ACCEPT, DENY].map((verdict) =>
    h("button", { onclick: () => decide(verdict, [one], element) }, `${verdict.verb}…`),
  );
  const undo = actionButton({}, "Undo", () => reopen(one));
  const header = h("div.review-head", state, h("div.row", buttons, undo));
  /** @type {HTMLElement} */
  const element = h("li.review", { tabindex: -1 }, header, body, ruling, refusal);
  let isGone = false;
  let drawn = "";
  let isOpened = false;

  function draw() {
    const { decision } = line.review ?? {};
    // A needless redraw would fold a comment that the reviewer has opened.
    if (drawn !== fingerprint(line)) fill(body, factsOf(line, timeZone, comment()));
    drawn = fingerprint(line);
    fill(state, isGone ? badge("plain", "Gone") : stateOf(line));
    fill(ruling, rulingOf(line));
    for (const [at, verdict] of [ACCEPT, DENY].entries()) {
      buttons[at]?.toggleAttribute("disabled", isGone || decision === verdict.decision);
    }
    undo.disabled = isGone || !decision;
    changed?.(one);
  }

  function comment() {
    const { commentText: text, commentIsCut } = line.review ?? {};
    if (!text) return undefined;
    if (isOpened && !commentIsCut) return text;
    const more = actionButton({ class: "link" }, "Read the whole comment", async () => {
      const request = { actionId: line.actionId };
      const { actions: [whole = line] = [] } = await call("BoardAdminService/ListReviews", request);
      [line, isOpened] = [whole, true];
      draw();
    });
    return [commentText({ text }), commentIsCut && more];
  }

  /** @type {Case} */
  const one = {
    element,
    line: () => line,
    isWaiting: () => !isGone && Boolean(line.review?.waiting),
    settle({ outcome, action }) {
      line = action ?? line;
      isGone = outcome === "OUTCOME_GONE";
      // The row keeps its height after the reviewer's own decision.
      ruling.classList.toggle("brief", outcome === "OUTCOME_DONE");
      fill(refusal, refusalOf(outcome));
      draw();
    },
  };
  draw();
  return one;
}

/**
 * All that `factsOf` draws.
 * @param {Api.LedgerLineJson} line
 */
function fingerprint({ time, userId, otherId, appeal, reasons = [], review = {} }) {
  const findings = reasons.map((reason) => FINDINGS[reason]).filter(Boolean);
  const { appellantId, appealedAgainst, commentText } = review;
  const facts = [
    time,
    userId,
    otherId,
    findings,
    appeal,
    appellantId,
    appealedAgainst,
    commentText,
  ];
  return JSON.stringify(facts);
}

/**
 * @param {Api.LedgerLineJson} line
 * @param {string} timeZone
 * @param {Child} comment
 */
function factsOf(line, timeZone, comment) {
  const { userId, action, appeal = "", reasons = [], review = {} } = line;
  const { appellantId, appealedAgainst = [] } = review;
  const findings = reasons.flatMap((reason) => FINDINGS[reason] ?? []).join(" ");
  const against = listed(appealedAgainst.flatMap((reason) => GROUNDS[reason] ?? []));
  const appellant = appellantId ? ledgerLink(appellantId) : "A user who is now erased";
  return [
    actionByline(line, timeZone, userId && h("b", ledgerLink(userId))),
    findings && h("p.text", findings),
    comment && quote(action === "comment" ? "The comment" : "The comment that was liked", comment),
    (appellantId || against) &&
      quote([appellant, " appealed", against && ` against ${against}`], appeal),
  ];
}

/** @param {Api.LedgerLineJson} line */
function stateOf({ reasons = [], review = {} }) {
  if (review.decision === ACCEPT.decision) return badge("good", ACCEPT.outcome);
  if (review.decision === DENY.decision) return badge("bad", DENY.outcome);
  if (!review.waiting) return badge("plain", "Not held");
  return reasons.includes("REASON_APPEALED") ? badge("info", "Appealed") : badge("warn", "Held");
}

/** @param {Api.LedgerLineJson} line */
function rulingOf({ worth, review: { decision, reviewer, decideTime, reason } = {} }) {
  return [
    `Worth ${inPoints(worth ?? 0)}`,
    decision && decideTime && [" · Decided by ", h("bdi", reviewer), ", ", time(decideTime)],
    reason && [" · ", h("bdi", { title: reason }, reason)],
  ];
}

/** @param {Api.ReviewResultJson["outcome"]} outcome */
function refusalOf(outcome) {
  if (outcome === "OUTCOME_GONE") {
    return notice("warn", "There is nothing to decide", "Its user is erased, or its topic purged.");
  }
  const advice = "It had changed since you loaded it. This is how it stands now.";
  return outcome === "OUTCOME_CHANGED" && notice("warn", "Your decision was not made", advice);
}
