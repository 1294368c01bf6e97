import { call } from "../api.js";
import { percent } from "../format.js";
import { saveFiles } from "../formulas/change.js";
import { notice } from "../ui/notice.js";
import { isShort, whereOf } from "./reach.js";

/**
 * An edit of the traffic rules, and the reading of the folder that it was made to.
 * @typedef {Api.DraftTrafficResponseJson & { policy: Api.GetPolicyResponseJson }} Draft
 */

/**
 * @param {Api.DraftTrafficRequestJson} request
 * @returns {Promise<Draft>}
 */
export async function draftChange(request) {
  const [draft, policy] = await Promise.all([
    call("ExperimentService/DraftTraffic", request),
    call("PolicyService/GetPolicy", {}),
  ]);
  if (draft.etag !== policy.etag) throw new Error("The policy changed just now. Try again.");
  return { ...draft, policy };
}

/**
 * Shows the differences, and saves them if the user agrees.
 * @param {Draft} draft
 * @param {string} action The label of the button that agrees.
 * @param {string} title
 * @param {Child} [intro]
 */
export function saveChange(
  { edit = {}, boardsEdit, policy, experiments = [] },
  action,
  title,
  intro,
) {
  const files = boardsEdit ? [edit, boardsEdit] : [edit];
  return saveFiles({
    title,
    note: title,
    action,
    policy,
    files,
    intro: [intro, short(experiments)],
  });
}

/** @param {Api.ExperimentJson[]} experiments */
function short(experiments) {
  const lines = experiments.flatMap(({ key, coverage, reach = [] }) =>
    reach
      .filter(isShort)
      .map(
        (one) =>
          `${key} will get ${percent(one.share)} of readers${whereOf(one)}, not ${percent(coverage)}: it is behind ${one.behind?.join(", ")}.`,
      ),
  );
  return lines.length > 0 && notice("info", "Experiments are tried in order", ...lines);
}
