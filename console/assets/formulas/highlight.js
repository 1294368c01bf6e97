import { h } from "../dom.js";
import { BOARDS_FILE } from "./folder.js";

const TOML =
  /(?<string>"(?:\\.|[^"\\])*"?|'[^']*'?)|(?<remark>#.*)|(?<table>^\s*\[+[\w.-]+\]+)|(?<key>[\w-]+(?=\s*=))/g;
const FORMULA = /(?<name>[A-Za-z_][\w.]*)|(?<number>\d[\d.]*)/g;
const NOT_A_FORMULA = /^\s*(description|half_life|refresh|replies)\s*=/;
const BOARD_FORMULA = /^\s*(score|only_if|points|quality)\s*=/;

/**
 * Colours one line. It only has to look right: the server is what parses.
 * @param {string} line
 * @param {string} path
 * @param {Map<string, string>} kinds Whether each known name is a factor or a function.
 * @returns {Child}
 */
export function highlight(line, path, kinds) {
  const formulas =
    path === BOARDS_FILE
      ? BOARD_FORMULA.test(line)
      : path.startsWith("strategies/") && !NOT_A_FORMULA.test(line);
  /** @type {(kind: string, text: string) => Child} */
  const word = (kind, text) =>
    h("span", { class: kind === "name" ? kinds.get(text.replace(/\..*/, ".")) : kind }, text);
  return tokens(line, TOML, (kind, text) =>
    kind === "string" && formulas ? tokens(text, FORMULA, word) : h("span", { class: kind }, text),
  );
}

/**
 * Draws each match of a pattern by the name of its group, and keeps what lies between.
 * @param {string} text
 * @param {RegExp} pattern
 * @param {(kind: string, text: string) => Child} draw
 */
function tokens(text, pattern, draw) {
  /** @type {Child[]} */
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(pattern)) {
    const [kind = ""] = Object.entries(match.groups ?? {}).find(([, found]) => found) ?? [];
    parts.push(text.slice(end, match.index), draw(kind, match[0]));
    end = match.index + match[0].length;
  }
  return [parts, text.slice(end)];
}
