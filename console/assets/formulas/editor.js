import { fill, h } from "../dom.js";
import { highlight } from "./highlight.js";

/** @typedef {Map<number, "faulty" | "warned">} Marks By line, from 1. */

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
  /** @type {Marks} */
  let marks = new Map();

  function paint() {
    const lines = input.value.split("\n");
    const plain = lines.length > MOST_COLOURED_LINES;
    element.classList.toggle("uncoloured", plain);
    const drawn = plain ? [] : lines.map((line) => h("div.line", highlight(line, path, kinds)));
    for (const [line, mark] of marks) drawn[Math.min(line, lines.length) - 1]?.classList.add(mark);
    fill(copy, drawn);
  }

  input.addEventListener("input", () => {
    paint();
    changed(input.value);
  });

  return {
    element,

    /**
     * @param {string} file
     * @param {string} text
     * @param {boolean} readOnly
     */
    open(file, text, readOnly) {
      // Setting the value, even to itself, would clear the undo history.
      if (file !== path || input.value !== text) input.value = text;
      if (file !== path) element.scrollTop = 0;
      path = file;
      input.ariaLabel = `Text of ${file}`;
      input.readOnly = readOnly;
      paint();
    },

    /** @param {Marks} lines */
    mark(lines) {
      marks = lines;
      input.ariaInvalid = String([...lines.values()].includes("faulty"));
      paint();
    },

    /** @param {number} line */
    goTo(line) {
      const end = input.value.split("\n", line).join("\n").length;
      input.setSelectionRange(end, end);
      input.focus();
      copy.children[line - 1]?.scrollIntoView({ block: "center" });
    },

    /** @param {string} text */
    insert(text) {
      input.focus();
      // Deprecated, but nothing else inserts text that can be undone.
      document.execCommand("insertText", false, text);
    },
  };
}
