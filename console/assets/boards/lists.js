import { h } from "../dom.js";
import { href } from "../router.js";
import { card, field, idInput, select } from "../ui/controls.js";
import { empty } from "../ui/notice.js";
import { ranking } from "./ranking.js";

const KINDS = { topics: "Hot lists", users: "Leaderboards" };
// No period's name has a space in it.
const ANOTHER = "another period";

/**
 * The menu of boards, beside the chosen one.
 * @param {Visit} visit
 * @param {Api.ListBoardsResponseJson} all
 */
export function lists(visit, { boards = [], timeZone = "" }) {
  if (!boards.length) {
    const edit = h("a", { href: href("formulas", { file: "boards.toml" }) }, "Edit boards.toml");
    return empty("No boards", "Add a [boards.NAME] table, and it shows here.", edit);
  }
  const name = visit.params.get("board") ?? boards[0]?.name;
  const board = boards.find((one) => one.name === name);
  return h(
    "div.boards",
    menu(boards, board),
    board
      ? chosen(visit, board, timeZone)
      : empty(`There is no board named ${name}`, "Choose one from the list."),
  );
}

/**
 * @param {Api.BoardJson[]} boards
 * @param {Api.BoardJson} [current]
 */
function menu(boards, current) {
  /** @param {Api.BoardJson} board */
  const link = (board) =>
    h(
      "a",
      { href: href("boards", { board: board.name }), "aria-current": board === current },
      h("span", board.name),
      h("small", board.description),
    );
  return h(
    "nav.menu",
    { "aria-label": "Boards" },
    Object.entries(KINDS).map(([kind, label]) => {
      const links = boards.filter(({ of }) => of === kind).map(link);
      return links.length > 0 && [h("h2", label), links];
    }),
  );
}

/**
 * @param {Visit} visit
 * @param {Api.BoardJson} board
 * @param {string} timeZone
 */
function chosen(visit, board, timeZone) {
  /** @param {string} name */
  const param = (name) => visit.params.get(name) ?? "";
  const period = periodPicker(board.periods ?? [], param("period"), timeZone, show);
  const channel = idInput(param("channel"), { placeholder: "Whole site" });
  const around = idInput(param("around"), { placeholder: "Its exact id" });
  const choices = () => ({ period: period.value(), channel: channel.value, around: around.value });
  const list = ranking(visit.signal, board, choices, () => {
    around.value = "";
    show();
  });

  function show() {
    visit.remember({ board: board.name, ...choices() });
    list.reload();
  }

  return card(
    board.name ?? "",
    h("span.muted", board.description),
    h(
      "form.toolbar",
      {
        onsubmit(event) {
          event.preventDefault();
          show();
        },
      },
      period.fields,
      field("Channel", channel),
      field(board.of === "users" ? "Find a user" : "Find a topic", around),
      h("button", "Show"),
    ),
    list.element,
  );
}

/**
 * The recent periods, and a box for any other. The current one's value is empty, so that a link to
 * it stays current.
 * @param {string[]} periods
 * @param {string} first
 * @param {string} timeZone
 * @param {() => void} choose
 */
function periodPicker([current = "", ...earlier], first, timeZone, choose) {
  const listed = first === current ? "" : first;
  const isTyped = Boolean(listed) && !earlier.includes(listed);
  const typed = idInput(isTyped ? first : "", { placeholder: `Such as ${current}` });
  const box = field("Which period", typed);
  box.hidden = !isTyped;
  const recent = select(
    [["", `${current} (now)`], ...earlier, [ANOTHER, "Another…"]],
    isTyped ? ANOTHER : listed,
    (value) => {
      box.hidden = value !== ANOTHER;
      if (box.hidden) choose();
    },
  );
  return {
    fields: (earlier.length > 0 || isTyped) && [field(`Period, in ${timeZone}`, recent), box],
    value: () => (box.hidden ? recent.value : typed.value.trim()),
  };
}
