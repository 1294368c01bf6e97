import { call } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { badge } from "../ui/notice.js";
import { actionButton } from "../ui/toast.js";

const LINES_AT_ONCE = 300;

/**
 * One file's difference. A long one is shown a part at a time.
 * @param {Api.FileDifferenceJson} difference
 * @param {Api.DiffPolicyRequestJson} request Gives the rest, if it was cut short.
 */
export function diffView(difference, request) {
  const { path, created, deleted, linesAdded, linesRemoved } = difference;
  let { cutShort } = difference;
  let lines = linesOf(difference);
  const rows = h("div.diff");
  const more = actionButton({ class: "quiet" }, "Show more lines", async () => {
    if (cutShort) {
      const { differences = [] } = await call("PolicyService/DiffPolicy", { ...request, path });
      [lines, cutShort] = [linesOf(differences[0]), false];
    }
    showNext();
  });

  function showNext() {
    const shown = rows.childElementCount;
    rows.append(...lines.slice(shown, shown + LINES_AT_ONCE).map(row));
    more.hidden = !cutShort && rows.childElementCount >= lines.length;
  }

  showNext();
  return h(
    "section.file",
    h(
      "header",
      h("code", path),
      h(
        "div.row",
        created && badge("good", "New file"),
        deleted && badge("bad", "Deleted"),
        h("small", `+${count(linesAdded)} −${count(linesRemoved)}`),
      ),
    ),
    rows,
    more,
  );
}

/** @param {Api.FileDifferenceJson} [difference] */
function linesOf({ diff = "" } = {}) {
  // A backslash marks a remark, such as "Cut short".
  return diff.split("\n").filter((line) => line && !line.startsWith("\\"));
}

/** @param {string} line */
function row(line) {
  if (line.startsWith("+")) return h("ins", line);
  if (line.startsWith("-")) return h("del", line);
  const start = /^@@ .*?\+(\d+)/.exec(line)?.[1];
  return start ? h("span.hunk", `Line ${count(Math.max(1, Number(start)))}`) : h("span", line);
}
