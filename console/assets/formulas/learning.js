import { call } from "../api.js";
import { h } from "../dom.js";
import { count, percent } from "../format.js";
import { time } from "../ui/comment.js";
import { card, field, table, tiles } from "../ui/controls.js";
import { empty, notice } from "../ui/notice.js";
import { region } from "../ui/region.js";
import { actionButton } from "../ui/toast.js";
import { busiestTopics } from "./busiest.js";
import { saveFiles } from "./change.js";
import { faultNotice } from "./faults.js";
import { MODEL_FILE } from "./folder.js";

const POLL_MS = 500;

/** @type {Record<string, string>} */
const UNDER_WAY = { STAGE_READING: "Reading comments", STAGE_TRAINING: "Training" };

/**
 * Trains `removal_risk` as `upthread learn` does, and shows how good the model is before it is saved.
 * @param {AbortSignal} signal
 */
export function learning(signal) {
  const reasons = h("input", { placeholder: "duplicate, off topic", autocomplete: "off" });

  const current = region({
    signal,
    what: "the policy",
    load: (signal) => call("PolicyService/GetPolicy", { includeRemovalModel: true }, signal),
    /** @returns {Child} */
    draw: (policy) =>
      policy.files?.some(({ path }) => path === MODEL_FILE)
        ? actionButton({ class: "quiet" }, "Remove the saved model…", () =>
            save("Remove the model", "Remove", "", { path: MODEL_FILE, deleted: true }),
          )
        : h("span.muted", "No model is saved"),
  });

  /**
   * @param {string} title
   * @param {string} action
   * @param {string} note
   * @param {Api.PolicyFileJson} file
   */
  async function save(title, action, note, file) {
    const policy = await call("PolicyService/GetPolicy", { includeRemovalModel: true }, signal);
    await saveFiles({ title, action, note, policy, files: [file] });
    await current.reload();
  }

  const run = region({
    signal,
    what: "the training",
    load: (signal) => call("PolicyService/GetLearning", {}, signal),
    /** @returns {Child} */
    draw({ learning = {}, inUse }, signal) {
      const { stage = "", progress = 0, error = "", model } = learning;
      if (model) {
        const keep = () =>
          save("Put the model in force", "Save", model.note ?? "", model.file ?? {});
        return result(learning, model, Boolean(inUse), keep, signal);
      }
      if (stage === "STAGE_FAILED") return notice("bad", "Nothing was learned", error);
      const work = UNDER_WAY[stage];
      if (!work) return empty("Not trained yet", "Training saves nothing until you say so.");
      setTimeout(() => signal.aborted || run.reload(), POLL_MS);
      return h("label.field", work, h("progress", { value: Number(progress) }));
    },
  });

  async function train() {
    const ignoreReasons = reasons.value.split(",").flatMap((reason) => reason.trim() || []);
    // The run may have begun even if the answer was lost.
    await call("PolicyService/StartLearning", { ignoreReasons }, signal).finally(run.reload);
  }

  return h(
    "div.stack.learning",
    card(
      "Learn from your moderators",
      current.element,
      h(
        "p",
        "This trains a model on the comments that were removed and kept. Formulas read it as ",
        h("code", "removal_risk"),
        ", so that likely spam sinks.",
      ),
      h(
        "div.toolbar",
        field("Removal reasons to ignore", reasons),
        actionButton({ class: "primary" }, "Train", train),
      ),
    ),
    run.element,
  );
}

/**
 * @param {Api.LearningJson} learning
 * @param {Api.LearnedModelJson} model
 * @param {boolean} inUse
 * @param {() => Promise<void>} keep
 * @param {AbortSignal} signal
 */
function result({ examples, partial, startTime, ignoreReasons }, model, inUse, keep, signal) {
  const { auc = 0, useful, heldOut, cutoffs = [], file = {} } = model;
  /** @type {(label: string, counts?: Api.ExampleCountsJson) => [string, Child, Child]} */
  const tile = (label, { removed = 0, kept = 0 } = {}) => [
    label,
    count(removed + kept),
    `${count(removed)} removed, ${count(kept)} kept`,
  ];
  const effect = region({
    signal,
    what: "the preview",
    load: (signal) => call("PolicyService/PreviewBusiestTopics", { edits: [file] }, signal),
    draw: (preview) => (preview.faults ? faultNotice(preview.faults) : busiestTopics(preview)),
  });
  return [
    h(
      "div.row.spread",
      h(
        "p.muted",
        "Trained ",
        startTime && time(startTime),
        ignoreReasons && `, ignoring ${ignoreReasons.join(", ")}`,
      ),
      useful && actionButton({ class: "primary" }, "Put in force…", keep),
    ),
    !useful &&
      notice("warn", "This model is little better than guessing", "It needs more examples."),
    partial &&
      notice("warn", "Not every comment was read in time", "`upthread learn` reads them all."),
    !inUse &&
      notice(
        "info",
        "No formula reads removal_risk, so no order changes",
        "Multiply a score by (1 - removal_risk) ^ 2.",
      ),
    tiles([
      ["AUC on held-out texts", Number(auc).toFixed(3), "Guessing gives 0.5, and 1 is perfect"],
      tile("Examples", examples),
      tile("Held out", heldOut),
    ]),
    h(
      "div.columns",
      card(
        "On the held-out texts",
        false,
        table(
          ["Risk", "Precision", "Recall"],
          cutoffs.map(({ risk, precision, recall }) => [
            `${risk} or more`,
            precision === undefined ? "–" : percent(precision),
            percent(recall),
          ]),
        ),
        h(
          "p.muted",
          "Precision is the share of the texts with that risk that were removed. Recall is the share of the removed texts that have that risk.",
        ),
      ),
      card("What it would move", false, effect.element),
    ),
  ];
}
