import { call } from "../api.js";
import { h } from "../dom.js";
import { restartNotice } from "../experiments/restarts.js";
import { count, plural } from "../format.js";
import { notice } from "../ui/notice.js";
import { confirmWrite } from "./confirm.js";
import { diffView } from "./diff.js";
import { MODEL_FILE } from "./folder.js";

/** @import { Plan } from "./confirm.js" */

/** @param {number} revision */
export function rollBack(revision) {
  const title = `Roll back to revision ${revision}`;
  return confirmWrite({ title, action: "Roll back", note: title, makePlan: () => plan(revision) });
}

/**
 * @param {number} revision
 * @returns {Promise<Plan>}
 */
async function plan(revision) {
  const [answer, restarts] = await Promise.all([
    call("PolicyService/DiffPolicy", { revision }),
    restartNotice({ revision }),
  ]);
  const { differences = [], etag, losesUnrecordedEdits } = answer;
  const isEmpty = !differences.length;
  return {
    review: isEmpty
      ? h("p", "The folder already holds the files of this revision.")
      : [
          effects(revision, answer),
          restarts,
          differences.map((one) => diffView(one, { revision })),
        ],
    isEmpty,
    consent: !isEmpty && losesUnrecordedEdits ? "Drop the edits that no revision has" : undefined,
    send: (note) => call("PolicyService/RollBackPolicy", { revision, etag, note }),
  };
}

/**
 * @param {number} target
 * @param {Api.DiffPolicyResponseJson} rollback
 */
function effects(target, { undone = [], differences = [], losesUnrecordedEdits }) {
  const total = (undone[0]?.revision ?? target) - target;
  /** @type {(verb: string, is: (file: Api.FileDifferenceJson) => unknown) => string} */
  const sentence = (verb, is) => {
    const paths = differences.filter(is).map(({ path }) => path);
    return paths.length ? `It ${verb} ${paths.join(", ")}.` : "";
  };
  return notice(
    "warn",
    total ? `This undoes ${plural(total, "revision")}` : "This undoes the folder's edits",
    total > 0 &&
      h(
        "ul.undone",
        undone.map(({ revision, author, note }) =>
          h(
            "li",
            `Revision ${revision}, ${author ? `by ${author}` : "edited in the folder"}`,
            note && `: ${note}`,
          ),
        ),
        total > undone.length && h("li", `And ${count(total - undone.length)} more`),
      ),
    sentence("deletes", ({ deleted }) => deleted),
    sentence("brings back", ({ created }) => created),
    sentence("reverts", ({ created, deleted }) => !created && !deleted),
    differences.some(({ path, deleted }) => path === MODEL_FILE && deleted) &&
      "Without its model, removal_risk is 0 for every comment.",
    losesUnrecordedEdits && "The folder holds edits that no revision has. They can't be got back.",
  );
}
