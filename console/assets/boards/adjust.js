import { call } from "../api.js";
import { h } from "../dom.js";
import { field, idInput } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { toast } from "../ui/toast.js";

const DAY_MS = 86_400_000;

/**
 * Asks for an adjustment of a user's points, and makes it.
 * @param {string} userId
 * @param {string} timeZone
 * @param {(week: string) => void} adjusted Gets the week that it counts in.
 */
export function adjust(userId, timeZone, adjusted) {
  const amount = h("input", { type: "number", step: "any", required: true });
  const reason = h("input", { required: true, autocomplete: "off" });
  const when = h("input", { type: "datetime-local" });
  const channel = idInput("", { placeholder: "None" });
  // One id for all attempts, so that a retry after a lost answer pays once. Not `randomUUID`,
  // which a page served over plain HTTP lacks.
  const requestId = crypto.getRandomValues(new Uint32Array(4)).join("-");
  return ask({
    title: `Adjust the points of ${userId}`,
    body: [
      field("Points to add, or negative to take away", amount),
      field("Reason, which the user can see", reason),
      field("When it counts, in your local time, if not now", when),
      field("Channel that it also counts in", channel),
    ],
    action: "Adjust",
    async run() {
      const time = when.value ? new Date(when.value) : undefined;
      await call("BoardAdminService/AdjustPoints", {
        userId,
        points: amount.valueAsNumber,
        reason: reason.value,
        time: time?.toISOString(),
        channel: channel.value,
        requestId,
      });
      toast("Points adjusted.");
      adjusted(isoWeek(time ?? new Date(), timeZone));
    },
  });
}

/**
 * Such as "2026-W53". A week belongs to the year of its Thursday.
 * @param {Date} time
 * @param {string} timeZone
 */
function isoWeek(time, timeZone) {
  // Swedish dates are in ISO form.
  const day = new Date(time.toLocaleDateString("sv", { timeZone }));
  day.setUTCDate(day.getUTCDate() + 4 - (day.getUTCDay() || 7));
  const year = day.getUTCFullYear();
  const week = 1 + Math.floor((day.getTime() - Date.UTC(year, 0)) / DAY_MS / 7);
  return `${year}-W${String(week).padStart(2, "0")}`;
}
