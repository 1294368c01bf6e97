import { call } from "../api.js";
import { messageOf } from "../error.js";
import { notice } from "../ui/notice.js";

/**
 * Warns of the running experiments that a change of the policy would restart or end.
 * @param {object} change
 * @param {Api.PolicyFileJson[]} [change.files] Edits to the folder.
 * @param {number} [change.revision] A revision to roll back to.
 * @param {AbortSignal} [signal]
 * @returns {Promise<Child>} False if every experiment would go on.
 */
export async function restartNotice({ files, revision }, signal) {
  try {
    const request = { edits: files, revision };
    const { endings = [] } = await call("ExperimentService/PreviewPhases", request, signal);
    return (
      endings.length > 0 &&
      notice(
        "warn",
        headline(endings),
        ...endings.map(({ summary }) => summary),
        endings.some(({ restarts }) => restarts) &&
          "A new phase counts its readers from none. The report so far stays, and can't be resumed.",
      )
    );
  } catch (error) {
    signal?.throwIfAborted();
    return notice("warn", "Couldn't check whether this restarts an experiment", messageOf(error));
  }
}

/** @param {Api.PhaseEndingJson[]} endings */
function headline(endings) {
  const verbs = new Set(endings.map(({ restarts }) => (restarts ? "restarts" : "ends")));
  const which = endings.length > 1 ? `${endings.length} experiments` : "an experiment";
  return `This ${[...verbs].join(" or ")} ${which}`;
}
