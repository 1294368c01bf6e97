import { call } from "../api.js";
import { h } from "../dom.js";
import { hasCode, messageOf } from "../error.js";
import { field, idInput } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { toast } from "../ui/toast.js";
import { newRequestId } from "./request-id.js";
import { passedBy } from "./words.js";
import { fromZoned } from "./zone.js";

/**
 * Returns a function that asks for an adjustment of a user's points, and makes it.
 * @param {string} userId
 * @param {string} timeZone
 * @param {(week?: string) => void} tried Gets the week that it counts in, if the server said.
 */
export function adjuster(userId, timeZone, tried) {
  // One id until the server says that it has been used, so that an adjustment whose answer was lost
  // pays once, even if it is typed again in a new dialog.
  let requestId = newRequestId();

  return async () => {
    const amount = h("input", { type: "number", step: "any", required: true });
    const reason = h("input", { required: true, autocomplete: "off" });
    const when = h("input", { type: "datetime-local" });
    const channel = idInput("", { placeholder: "None" });
    /** @type {{ isSent: boolean, isUsed: boolean, week?: string }} */
    const attempt = { isSent: false, isUsed: false };

    async function run() {
      const request = {
        userId,
        points: amount.valueAsNumber,
        reason: reason.value,
        time: when.value ? fromZoned(when.value, timeZone).toISOString() : undefined,
        channel: channel.value,
        requestId,
      };
      attempt.isSent = true;
      try {
        const { week, closedBoards } = await call("BoardAdminService/AdjustPoints", request);
        Object.assign(attempt, { isUsed: true, week });
        toast(`Points adjusted. ${passedBy(closedBoards)}`.trim());
      } catch (error) {
        if (!hasCode(error, "already_exists")) throw error;
        attempt.isUsed = true;
        throw new Error(
          `Your earlier try was saved, and this one was not: ${messageOf(error)}. To correct it, close this and make another adjustment.`,
        );
      }
    }

    await ask({
      title: `Adjust the points of ${userId}`,
      body: [
        field("Points to add, or negative to take away", amount),
        field("Reason, which the user can see", reason),
        field(`When it counts, in ${timeZone}, if not now`, when),
        field("Channel that it also counts in", channel),
      ],
      action: "Adjust",
      run,
    });
    if (attempt.isUsed) requestId = newRequestId();
    if (attempt.isSent) tried(attempt.week);
  };
}
