import { fill, h } from "../dom.js";
import { highlight } from "./highlight.js";

// Past this, redrawing the coloured copy at each key is slow enough to feel.
const MOST_COLOURED_LINES = 2000;

/**
 * A plain textarea, so that undo, selection and screen readers all work. Its text is transparent,
 * and lies over a coloured copy with line numbers.
 * @param {Map<string, string>} kinds The names to colour.
 * @param {(text: string) => void} changed
 */
export function editor(kinds, changed) {
  const input = h("textarea", { spellcheck: "false", autocapitalize: "off", autocomplete: "off" });
  const copy = h("div.copy", { "aria-hidden": true });
  const element = h("div.editor", h("div.sheet", copy, input));
  let path = "";
  let lineEnd = "\n";
  let faultyLine = 0;

  function paint() {
    const lines = input.value.split("\n");
    const plain = lines.length > MOST_COLOURED_LINES;
    element.classList.toggle("uncoloured", plain);
    const drawn = plain ? [] : lines.map((line) => h("div.line", highlight(line, path, kinds)));
    drawn[Math.min(faultyLine, lines.length) - 1]?.classList.add("faulty");
    fill(copy, drawn);
  }

  input.addEventListener("input", () => {
    paint();
    // A textarea turns CRLF into LF, which would make every line of such a file an edit.
    changed(input.value.replaceAll("\n", lineEnd));
  });

  return {
    element,

    /**
     * @param {string} file
     * @param {string} text
     * @param {boolean} readOnly
     */
    open(file, text, readOnly) {
      lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
      // Setting the value, even to itself, would clear the undo history.
      if (file !== path || input.value !== text.replaceAll("\r\n", "\n")) input.value = text;
      if (file !== path) element.scrollTop = 0;
      path = file;
      input.ariaLabel = `Text of ${file}`;
      input.readOnly = readOnly;
      paint();
    },

    /** @param {number} line From 1, or 0 for none. */
    mark(line) {
      faultyLine = line;
      input.ariaInvalid = String(line > 0);
      paint();
    },

    /** @param {number} line */
    goTo(line) {
      const end = input.value.split("\n", line).join("\n").length;
      input.setSelectionRange(end, end);
      input.focus();
      copy.children[line - 1]?.scrollIntoView({ block: "nearest" });
    },

    /** @param {string} text */
    insert(text) {
      input.focus();
      // Deprecated, but nothing else inserts text that can be undone.
      document.execCommand("insertText", false, text);
    },
  };
}
