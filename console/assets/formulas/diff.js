import { h } from "../dom.js";
import { plural } from "../format.js";

const CONTEXT = 2;
const MOST_CELLS = 4_000_000;
const MOST_SHOWN = 1000;

/**
 * The differences between two texts, in the unified form that the server gives for revisions.
 * @param {string} before
 * @param {string} after
 */
export function unified(before, after) {
  const lines = align(linesOf(before), linesOf(after));
  /** @param {number} place */
  const nearChange = (place) =>
    lines.slice(Math.max(0, place - CONTEXT), place + CONTEXT + 1).some((line) => line[0] !== " ");
  const kept = [];
  let [oldLine, newLine, gap] = [1, 1, true];
  for (const [place, line] of lines.entries()) {
    const near = nearChange(place);
    if (near && gap) kept.push(`@@ -${oldLine} +${newLine} @@`);
    if (near) kept.push(line);
    gap = !near;
    if (line[0] !== "+") oldLine++;
    if (line[0] !== "-") newLine++;
  }
  return kept.join("\n");
}

/**
 * @param {string} path
 * @param {string} diff Unified, without file headers.
 */
export function diffView(path, diff) {
  const lines = linesOf(diff);
  const rows = lines.slice(0, MOST_SHOWN).map((line) => {
    if (line.startsWith("+")) return h("ins", line);
    if (line.startsWith("-")) return h("del", line);
    const start = /^@@ .*?\+(\d+)/.exec(line)?.[1];
    return start ? h("span.hunk", `Line ${Math.max(1, Number(start))}`) : h("span", line);
  });
  const rest = lines.length - rows.length;
  return h(
    "section.file",
    h("header", h("code", path)),
    h(
      "div.diff",
      rows.length ? rows : h("span.hunk", "No differing lines to show"),
      rest > 0 && h("span.hunk", `And ${plural(rest, "more line")}`),
    ),
  );
}

/** @param {string} text */
function linesOf(text) {
  return text ? text.replace(/\r?\n$/, "").split(/\r?\n/) : [];
}

/**
 * Every line of both, each led by " ", "-" or "+".
 * @param {string[]} a
 * @param {string[]} b
 */
function align(a, b) {
  const shorter = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < shorter && a[head] === b[head]) head++;
  while (head + tail < shorter && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  return [
    ...a.slice(0, head).map((line) => ` ${line}`),
    ...alignMiddle(a.slice(head, a.length - tail), b.slice(head, b.length - tail)),
    ...a.slice(a.length - tail).map((line) => ` ${line}`),
  ];
}

/**
 * By the longest common subsequence. Texts too long for its table count as wholly replaced.
 * @param {string[]} a
 * @param {string[]} b
 */
function alignMiddle(a, b) {
  if (a.length * b.length > MOST_CELLS) {
    return [...a.map((line) => `-${line}`), ...b.map((line) => `+${line}`)];
  }
  const width = b.length + 1;
  const table = new Uint16Array((a.length + 1) * width);
  /** @type {(i: number, j: number) => number} */
  const common = (i, j) => table[i * width + j] ?? 0;
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      table[i * width + j] =
        a[i] === b[j] ? common(i + 1, j + 1) + 1 : Math.max(common(i + 1, j), common(i, j + 1));
    }
  }
  const lines = [];
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (a[i] === b[j]) {
      lines.push(` ${a[i++]}`);
      j++;
    } else if (i < a.length && common(i + 1, j) >= common(i, j + 1)) lines.push(`-${a[i++]}`);
    else lines.push(`+${b[j++]}`);
  }
  return lines;
}
