import { call } from "../api.js";
import { h } from "../dom.js";
import { points } from "../format.js";
import { href } from "../router.js";
import { time } from "../ui/comment.js";
import { field } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { badge } from "../ui/notice.js";
import { toast } from "../ui/toast.js";
import { inPoints } from "./words.js";

/**
 * A spend, or a tip that the user gave or received.
 * @param {string} userId
 * @param {Api.SpendJson} spend
 * @param {() => unknown} changed
 */
export function spendRow(userId, spend, changed) {
  const { received, otherId, reason, refundTime, refundReason, requestId, recipientErased } = spend;
  const other =
    otherId &&
    h("a", { href: href("boards", { view: "account", user: otherId }) }, h("bdi", otherId));
  const recipient = recipientErased ? "an erased user" : other;
  const kind = received
    ? ["Tip from ", other || "a hidden user"]
    : recipient && ["Tip to ", recipient];
  const amount = Number(spend.points) * (received ? 1 : -1);
  return h(
    "li.deed",
    h(
      "div.action",
      h("div.facts", h("b", kind || "Spend"), time(spend.time ?? ""), h("bdi", requestId)),
      reason && h("p.text", { dir: "auto" }, reason),
      refundReason && h("p.text.muted", "Refunded: ", h("bdi", refundReason)),
    ),
    h(
      "span",
      refundTime
        ? badge("plain", "Refunded")
        : !received &&
            !recipientErased &&
            h("button.link", "Refund…", {
              onclick: async () => (await refund(userId, spend)) && changed(),
            }),
    ),
    h(refundTime ? "s" : "b", points(amount, 6)),
  );
}

/**
 * @param {string} userId
 * @param {Api.SpendJson} spend
 */
function refund(userId, { requestId, points: amount, otherId }) {
  const reason = h("input", { required: true, autocomplete: "off" });
  return ask({
    title: `Refund ${inPoints(amount)} to ${userId}?`,
    body: [
      h("p", otherId ? `The tip is taken back from ${otherId}.` : "They keep whatever it bought."),
      field("Reason, which the user can see", reason),
    ],
    action: "Refund",
    async run() {
      const request = { userId, requestId, reason: reason.value };
      const { repeated } = await call("LedgerService/Refund", request);
      toast(repeated ? "That was refunded already." : "Points refunded.");
    },
  });
}
