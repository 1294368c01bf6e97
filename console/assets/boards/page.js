import { call } from "../api.js";
import { href } from "../router.js";
import { heading, tabs } from "../ui/controls.js";
import { empty } from "../ui/notice.js";
import { region } from "../ui/region.js";
import { account } from "./account.js";
import { audit } from "./audit.js";
import { ledger } from "./ledger.js";
import { lists } from "./lists.js";
import { reviews } from "./reviews.js";

export const path = "boards";
export const title = "Boards";

const LISTS = { name: "", label: "Lists", draw: lists };
const VIEWS = [
  LISTS,
  { name: "ledger", label: "Ledger", draw: ledger },
  { name: "account", label: "Account", draw: account },
  { name: "review", label: "Review", draw: reviews },
  { name: "audit", label: "Audit", draw: audit },
];

/** @param {Visit} visit */
export function render(visit) {
  const view = VIEWS.find(({ name }) => name === visit.params.get("view")) ?? LISTS;
  const { element } = region({
    signal: visit.signal,
    what: "the boards",
    load: (signal) => call("BoardService/ListBoards", {}, signal),
    // Any boards.toml gives a time zone, even one that has only rules.
    draw: ({ boards = [], timeZone }) =>
      timeZone
        ? view.draw(visit, { boards, timeZone })
        : empty(
            "Boards are off",
            "The policy folder has no boards.toml. Run “upthread init” on an empty folder for one to copy.",
          ),
  });
  return [
    heading(
      title,
      "Hot lists of topics, leaderboards of users, and where their points came from.",
      tabs(VIEWS.map((one) => [href(path, { view: one.name }), one.label, one === view])),
    ),
    element,
  ];
}
