import { fill, h } from "../dom.js";
import { count, plural } from "../format.js";
import { empty } from "../ui/notice.js";
import { wordForm } from "./word-form.js";
import { isRemark, WordLines } from "./word-lines.js";

/** @import { Marks } from "./editor.js" */

const PAGE_SIZE = 50;

/**
 * Edits a word list as phrases and weights. Only one page of rows is drawn, however long it is.
 * @param {(text: string) => void} changed
 */
export function wordEditor(changed) {
  let [path, text] = ["", ""];
  let list = new WordLines("");
  /** @type {number[]} The indexes of the lines that the search finds. */
  let found = [];
  let page = 0;
  /** @type {Map<number, string>} By index. */
  let marks = new Map();

  const rows = h("ol.word-rows");
  const range = h("span.muted");
  const search = h("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": "Search the list",
  });
  const previous = h("button.quiet", { onclick: () => turnTo(page - 1) }, "Previous");
  const next = h("button.quiet", { onclick: () => turnTo(page + 1) }, "Next");
  const form = wordForm(add, paste);
  const element = h("div.words", form, rows, h("div.row.pager", search, range, previous, next));
  search.addEventListener("input", () => {
    found = list.find(search.value);
    turnTo(0);
  });

  function emit() {
    text = list.text();
    changed(text);
  }

  /**
   * @param {string} phrase
   * @param {string} weight
   */
  function add(phrase, weight) {
    const known = list.indexOfPhrase(phrase);
    const index = known ?? list.lines.length;
    if (known === undefined) {
      list.set(index, phrase, weight);
      emit();
    }
    reveal(index);
    const line = count(list.lineOf(index));
    return known === undefined
      ? `Added as line ${line}.`
      : `Not added: line ${line} has that phrase.`;
  }

  /** @param {string} lines */
  function paste(lines) {
    const added = list.append(lines);
    emit();
    reveal(list.lines.length - added);
    return `Added ${plural(added, "line")}.`;
  }

  /** @param {number} index */
  function reveal(index) {
    search.value = "";
    found = list.find("");
    turnTo(Math.floor(Math.max(0, found.indexOf(index)) / PAGE_SIZE));
    const row = rows.querySelector(`[data-index="${index}"]`);
    row?.scrollIntoView({ block: "nearest" });
    return row;
  }

  /** @param {number} wanted */
  function turnTo(wanted) {
    page = wanted;
    draw();
    rows.scrollTop = 0;
  }

  function draw() {
    const first = page * PAGE_SIZE;
    const shown = found.slice(first, first + PAGE_SIZE);
    const none = search.value
      ? empty("No match", "No line holds that.")
      : empty("No phrases", "Add one above, or paste a list of them.");
    fill(rows, shown.length ? shown.map(row) : h("li.none", none));
    range.textContent = shown.length
      ? `${count(first + 1)}–${count(first + shown.length)} of ${count(found.length)}`
      : "";
    previous.disabled = page === 0;
    next.disabled = first + PAGE_SIZE >= found.length;
    paint();
  }

  function paint() {
    for (const row of rows.querySelectorAll("li")) {
      const mark = marks.get(Number(row.dataset.index));
      for (const name of ["faulty", "warned"]) row.classList.toggle(name, mark === name);
    }
  }

  /** @param {number} index */
  function row(index) {
    const [was, line, isGone] = [list.at(index), list.lineOf(index), list.removed.has(index)];
    const readOnly = element.classList.contains("locked");
    /** @type {(name: string, value: string) => HTMLInputElement} */
    const input = (name, value) =>
      h("input", {
        class: name.toLowerCase(),
        value,
        readonly: readOnly || isGone,
        spellcheck: "false",
        autocapitalize: "off",
        "aria-label": isGone ? `${name}, removed` : `${name} on line ${line}`,
        oninput() {
          list.set(index, phrase.value, weight.value);
          item.classList.toggle("remark", isRemark(phrase.value));
          emit();
        },
      });
    const [phrase, weight] = [input("Phrase", was.phrase), input("Weight", was.weight)];
    weight.placeholder = "1";
    function toggle() {
      if (!list.removed.delete(index)) list.removed.add(index);
      emit();
      draw();
    }
    const focus = { "data-focus": `remove ${index}`, onclick: toggle };
    const label = `Remove line ${line}`;
    /** @type {HTMLElement} */
    const item = h(
      "li",
      { "data-index": index, class: isGone ? "gone" : isRemark(was.phrase) && "remark" },
      h("small", !isGone && count(line)),
      phrase,
      // Undo is beside the spot that was pressed, and not on it.
      isGone
        ? h("button.link", focus, "Undo")
        : [weight, h("button.quiet", focus, { "aria-label": label, disabled: readOnly }, "×")],
    );
    return item;
  }

  return {
    element,

    /**
     * @param {string} file
     * @param {string} saved
     * @param {boolean} readOnly
     */
    open(file, saved, readOnly) {
      const wasLocked = element.classList.contains("locked");
      if (file === path && saved === text && readOnly === wasLocked) return;
      element.classList.toggle("locked", readOnly);
      form.inert = readOnly;
      if (file !== path) [search.value, page] = ["", 0];
      [path, text, list, marks] = [file, saved, new WordLines(saved), new Map()];
      found = list.find(search.value);
      turnTo(page * PAGE_SIZE < found.length ? page : 0);
    },

    /** @param {Marks} lines */
    mark(lines) {
      marks = new Map([...lines].map(([line, mark]) => [list.indexOf(line), mark]));
      paint();
    },

    /** @param {number} line */
    goTo(line) {
      reveal(list.indexOf(line))?.querySelector("input")?.focus();
    },
  };
}
