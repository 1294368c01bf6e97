import { call } from "../api.js";

const PER_CALL = 100;

/** @type {Map<string, string>} The ids of decisions whose answers were lost, so that a retry is one. */
const unanswered = new Map();

/** @type {Set<(result: Api.DecisionResultJson) => void>} */
const watchers = new Set();

/**
 * Yields a result for each decision, in their order and with its id.
 * @param {Api.DecisionJson[]} decisions
 * @param {string} reason
 */
export async function* decideAll(decisions, reason) {
  for (let start = 0; start < decisions.length; start += PER_CALL) {
    const part = decisions.slice(start, start + PER_CALL);
    const request = { decisions: part.map((one) => ({ ...one, id: idOf(one, reason) })), reason };
    const { results = [] } = await call("ModerationService/Decide", request);
    for (const one of part) unanswered.delete(JSON.stringify([one, reason]));
    for (const watcher of watchers) results.forEach(watcher);
    yield* results.map((result, place) => ({ ...result, id: request.decisions[place]?.id }));
  }
}

/**
 * @param {Api.DecisionJson} decision
 * @param {string} reason
 * @returns {Promise<Api.DecisionResultJson>}
 */
export async function decide(decision, reason) {
  return (await decideAll([decision], reason).next()).value ?? {};
}

/** @param {Api.DecisionResultJson} result */
export function isDone({ outcome }) {
  return outcome === "OUTCOME_DONE";
}

/**
 * Lets one part of a page follow what is decided in another.
 * @param {AbortSignal} signal
 * @param {(result: Api.DecisionResultJson) => void} watcher
 */
export function watchDecisions(signal, watcher) {
  if (signal.aborted) return;
  watchers.add(watcher);
  signal.addEventListener("abort", () => watchers.delete(watcher));
}

/**
 * A decision on a comment as it is shown.
 * @param {Api.ModerationActionJson} action
 * @param {Api.FoundCommentJson} comment
 * @returns {Api.DecisionJson}
 */
export function onComment(action, { topicId, commentId, state }) {
  return { action, topicId, commentId, seenState: state };
}

/**
 * A comment with its whole text, unless it is gone.
 * @param {{ topicId?: string, commentId?: string }} comment
 * @param {AbortSignal} [signal]
 */
export async function findWhole({ topicId, commentId }, signal) {
  const request = { filter: /** @type {const} */ ("FILTER_ONE"), topicId, commentId };
  return (await call("AdminService/FindComments", request, signal)).comments?.[0];
}

/**
 * @param {Api.DecisionJson} decision
 * @param {string} reason
 */
function idOf(decision, reason) {
  const key = JSON.stringify([decision, reason]);
  const id = unanswered.get(key) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  unanswered.set(key, id);
  return id;
}
