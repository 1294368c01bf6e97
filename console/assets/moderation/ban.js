import { h } from "../dom.js";
import { field } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { toast } from "../ui/toast.js";
import { decide, isDone } from "./decide.js";
import { reasonInput } from "./record.js";

const BAN = /** @type {const} */ ({
  action: "MODERATION_ACTION_BAN",
  label: "Ban",
  effect:
    "Their comments will leave the queues and be listed for them alone, and their votes and reports won't count. They see no mark of it, and lifting the ban brings everything back.",
});
const LIFT = /** @type {const} */ ({
  action: "MODERATION_ACTION_LIFT_BAN",
  label: "Lift ban",
  effect: "Their comments, votes and reports will count again, and pending comments wait again.",
});

/**
 * Asks, and then bans the user or lifts their ban.
 * @param {Api.FoundUserJson} user
 */
export async function askToChangeStanding({ userId, standing, state }) {
  const isBanned = standing === "STANDING_BANNED";
  const { action, label, effect } = isBanned ? LIFT : BAN;
  const reason = reasonInput();
  await ask({
    title: isBanned ? `Lift the ban on ${userId}?` : `Ban ${userId}?`,
    body: [h("p", effect), field("Reason", reason)],
    action: label,
    danger: !isBanned,
    async run() {
      const result = await decide({ action, userId, seenState: state }, reason.value.trim());
      const now = `${userId} is ${result.user?.standing === "STANDING_BANNED" ? "" : "not "}banned.`;
      if (isDone(result)) toast(now);
      else toast(`Not done. ${result.message} ${now}`, "bad");
    },
  });
}
