import { h } from "../dom.js";
import { plural } from "../format.js";

const MOST_SHOWN = 1000;

/** @param {Api.FileDifferenceJson} difference */
export function diffView({ path, diff }) {
  const lines = diff ? diff.replace(/\r?\n$/, "").split(/\r?\n/) : [];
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
