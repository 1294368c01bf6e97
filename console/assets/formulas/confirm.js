import { fill, h } from "../dom.js";
import { hasCode, messageOf } from "../error.js";
import { field } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { toast } from "../ui/toast.js";
import { handOver } from "./hand-over.js";

/**
 * A write to the folder, worked out against one reading of it.
 * @typedef {object} Plan
 * @property {Child} review What it would change.
 * @property {boolean} isEmpty The folder holds all of it already.
 * @property {string} [consent] What the user must tick, because someone's work would be lost.
 * @property {(note: string) => Promise<{ change?: Api.PolicyChangeJson }>} send
 */

/**
 * Shows a plan, and sends it if the user agrees. If the folder has moved on, they review a new one.
 * @param {object} write
 * @param {string} write.title
 * @param {string} write.action The label of the button that agrees.
 * @param {string} write.note
 * @param {() => Promise<Plan>} write.makePlan
 * @returns {Promise<boolean>} Whether the folder holds the change now.
 */
export async function confirmWrite({ title, action, note, makePlan }) {
  const page = location.hash.split("?")[0];
  let plan = await makePlan();
  if (location.hash.split("?")[0] !== page) return false;
  const review = h("div.stack", plan.review, consentBox(plan.consent));
  const input = h("input", { value: note, autofocus: true, placeholder: "Why?" });
  /** @type {Api.PolicyChangeJson | undefined} */
  let change;

  /** @returns {Promise<void>} */
  async function send() {
    try {
      ({ change } = await plan.send(input.value.trim()));
    } catch (error) {
      if (!hasCode(error, "aborted")) throw error;
      const wasEmpty = plan.isEmpty;
      plan = await makePlan();
      // This is how the folder looks after a try whose answer was lost.
      if (plan.isEmpty && !wasEmpty) return send();
      // No number of presses can tick the box, so none agrees to what has not been seen.
      fill(review, plan.review, consentBox(plan.consent ?? "I have checked the new differences"));
      throw new Error(
        `The folder changed meanwhile, so nothing was written. Check the differences against its new state, tick the box, and press ${action} again.`,
      );
    }
  }

  const run = () =>
    send().catch((error) => {
      if (!input.isConnected) toast(`${title}: that didn't work. ${messageOf(error)}`, "bad");
      throw error;
    });

  const body = [field("Note for the history", input), review];
  if (!(await ask({ title, body, action, run, wide: true }))) return false;
  const { revision, filesToCommit = [] } = change ?? {};
  if (filesToCommit.length) {
    await handOver(filesToCommit);
    return false;
  }
  toast(revision ? `Revision ${revision} is in force.` : "The policy is like that already.");
  return true;
}

/** @param {string} [label] */
function consentBox(label) {
  return label && h("label.consent", h("input", { type: "checkbox", required: true }), label);
}
