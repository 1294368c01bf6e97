import { call } from "../api.js";
import { h } from "../dom.js";
import { points } from "../format.js";
import { href } from "../router.js";
import { card } from "../ui/controls.js";
import { empty, notice } from "../ui/notice.js";
import { pagedList } from "../ui/paged.js";
import { region } from "../ui/region.js";
import { userSearch } from "../ui/user-search.js";
import { described } from "./badges.js";
import { ledgerLink } from "./links.js";
import { spendRow } from "./spends.js";
import { inPoints } from "./words.js";

/** @param {Visit} visit */
export function account(visit) {
  const userId = visit.params.get("user") ?? "";
  return [
    userSearch(userId, (user) => href("boards", { view: "account", user })),
    userId ? accountOf(visit.signal, userId) : empty("Whose account?", "Enter a user's id."),
  ];
}

/**
 * @param {AbortSignal} signal
 * @param {string} userId
 */
function accountOf(signal, userId) {
  /**
   * @param {AbortSignal} signal
   * @param {string} [pageToken]
   */
  async function spends(signal, pageToken) {
    const page = await call("LedgerService/ListSpends", { userId, pageToken }, signal);
    return { items: page.spends ?? [], token: page.nextPageToken };
  }

  /** @returns {Promise<void>} */
  function reload() {
    return shown.reload();
  }

  const shown = region({
    signal,
    what: "the account",
    load: (signal) =>
      Promise.all([call("LedgerService/GetAccount", { userId }, signal), spends(signal)]),
    draw: ([account, first], signal) => [
      summary(account),
      Number(account.balance) < 0 &&
        notice(
          "warn",
          "In debt",
          "Points were taken back after they were spent. New ones pay that off first.",
        ),
      first.items.length
        ? pagedList(
            first,
            (token) => spends(signal, token),
            (spend) => spendRow(userId, spend, reload),
          )
        : empty("No spends or tips", "Ids must match exactly."),
    ],
  });
  return card(
    `Account of ${userId}`,
    h("div.row", ledgerLink(userId, "Earned points"), h("button", { onclick: reload }, "Refresh")),
    shown.element,
  );
}

/** @param {Api.GetAccountResponseJson} account */
function summary({ balance, earned, received, spent, level, nextLevel, badges = [] }) {
  const figures = { Balance: balance, Earned: earned, "Tips received": received, Spent: spent };
  return h(
    "div.standing",
    h(
      "dl.balance",
      Object.entries(figures).map(([name, amount]) =>
        h("div", h("dt", name), h("dd", points(amount, 6))),
      ),
    ),
    (level || nextLevel) &&
      h(
        "p",
        h("b", level ? `Level ${level.number}: ${level.title}.` : "No level yet."),
        nextLevel && ` ${nextLevel.title} begins at ${inPoints(nextLevel.points)}.`,
      ),
    badges.map(described),
  );
}
