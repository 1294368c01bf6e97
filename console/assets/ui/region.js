import { fill, h } from "../dom.js";
import { needsKey } from "../error.js";
import { failure, loading, notice } from "./notice.js";

/**
 * A part of a page that is drawn from the server's answers. It starts loading at once, shows its
 * own loading and error states, and drops any answer that a later `reload` has overtaken.
 *
 * @template T
 * @param {object} options
 * @param {AbortSignal} options.signal Ends its work.
 * @param {string} options.what Ends "Couldn't load …".
 * @param {(signal: AbortSignal) => Promise<T>} options.load
 * @param {(data: T, signal: AbortSignal) => Child} options.draw The signal lasts until a reload.
 * @param {number} [options.everySeconds] Loads again this often while the tab is visible.
 * @returns {{ element: HTMLElement, reload: () => Promise<void> }}
 */
export function region({ signal, what, load, draw, everySeconds }) {
  const warning = h("div.contents");
  const content = h("div.stack", loading());
  const element = h("div.region.stack", warning, content);
  let latest = new AbortController();
  let timer = 0;
  let drawn = "";

  /** @param {boolean} polling */
  async function run(polling) {
    clearTimeout(timer);
    latest.abort();
    latest = new AbortController();
    const turn = AbortSignal.any([signal, latest.signal]);
    if (!polling) element.ariaBusy = "true";
    try {
      const data = await load(turn);
      if (turn.aborted) return;
      fill(warning);
      // A needless redraw would clear the user's selection.
      const print = everySeconds ? JSON.stringify(data) : "";
      if (!polling || print !== drawn) fill(content, draw(data, turn));
      drawn = print;
    } catch (error) {
      if (turn.aborted) return;
      fail(error, polling);
      // Polling on would keep asking for the key that the user has just declined to give.
      if (needsKey(error)) return;
    } finally {
      if (!turn.aborted) element.ariaBusy = null;
    }
    if (everySeconds) timer = setTimeout(poll, everySeconds * 1000);
  }

  /**
   * @param {unknown} error
   * @param {boolean} polling
   */
  function fail(error, polling) {
    if (polling && drawn && !needsKey(error)) {
      if (!warning.hasChildNodes()) fill(warning, failure("These figures are out of date", error));
      return;
    }
    drawn = "";
    fill(warning);
    fill(content, failure(`Couldn't load ${what}`, error, reload));
  }

  function poll() {
    if (signal.aborted) return;
    if (document.hidden) timer = setTimeout(poll, 1000);
    else run(true);
  }

  function reload() {
    return run(false);
  }

  reload();
  return { element, reload };
}

/** @param {string[]} [missing] What an answer had to do without. */
export function degraded(missing = []) {
  const body = `The server answered without its ${missing.join(" and its ")}.`;
  return missing.length > 0 && notice("warn", "Degraded", body);
}
