import { fill, h } from "../dom.js";
import { failure, loading } from "../ui/notice.js";
import { editor } from "./editor.js";
import { isWordList } from "./folder.js";
import { wordEditor } from "./word-editor.js";

/** @import { Marks } from "./editor.js" */
/** @import { Folder } from "./folder.js" */

/**
 * One file in the editor that suits it. A word list is loaded when it is opened.
 * @param {Folder} folder
 * @param {Map<string, string>} kinds The names to colour.
 * @param {AbortSignal} life
 * @param {() => void} edited
 */
export function source(folder, kinds, life, edited) {
  const element = h("div.contents");
  let path = "";
  let opening = new AbortController();
  /** @type {typeof text | typeof words | undefined} Unset until the file's text is there. */
  let active;

  /** @param {string} changed */
  function change(changed) {
    folder.edit(path, changed);
    edited();
  }
  const text = editor(kinds, change);
  const words = wordEditor(change);

  function refresh() {
    active?.open(path, folder.text(path) ?? folder.saved.get(path) ?? "", !folder.has(path));
  }

  /**
   * Resolves to whether the file is on show: it may fail to load, or another be opened meanwhile.
   * @param {string} file
   * @param {() => void} retry
   */
  async function open(file, retry) {
    if (file === path && active) return true;
    opening.abort();
    opening = new AbortController();
    const signal = AbortSignal.any([life, opening.signal]);
    [path, active] = [file, undefined];
    if (isWordList(file)) fill(element, h("div.editor", loading()));
    try {
      await folder.load(file, signal);
    } catch (error) {
      if (!signal.aborted) fill(element, failure(`Couldn't load ${file}`, error, retry));
      return false;
    }
    if (signal.aborted) return false;
    active = isWordList(file) ? words : text;
    fill(element, active.element);
    refresh();
    return true;
  }

  return {
    element,
    open,
    refresh,
    insert: text.insert,
    isReady: () => active !== undefined,
    mark: (/** @type {Marks} */ marks) => active?.mark(marks),
    goTo: (/** @type {number} */ line) => active?.goTo(line),
  };
}
