import { fill, h } from "../dom.js";
import { failure } from "./notice.js";

let opened = 0;

/**
 * Opens a modal dialog, which Escape and leaving the page both close.
 * @param {string} title
 * @param {(close: () => void, signal: AbortSignal) => Child} content
 * @param {{ wide?: boolean }} [options]
 * @returns {Promise<void>} Settles once it has closed.
 */
export function show(title, content, { wide = false } = {}) {
  const life = new AbortController();
  const id = `dialog-${++opened}`;
  const dialog = h("dialog", { class: wide && "wide", "aria-labelledby": id });
  const close = () => dialog.close();
  fill(dialog, h("h2", { id }, title), content(close, life.signal));
  addEventListener("hashchange", close, { signal: life.signal });
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      life.abort();
      dialog.remove();
      resolve();
    });
  });
}

/**
 * A dialog with nothing to decide.
 * @param {string} title
 * @param {(signal: AbortSignal) => Child} body
 */
export function tell(title, body) {
  return show(
    title,
    (close, signal) => [
      h("div.body.stack", body(signal)),
      h("footer", h("button", { onclick: close, autofocus: true }, "Close")),
    ],
    { wide: true },
  );
}

/**
 * Asks before doing something. If `run` throws, the dialog shows why and stays open.
 * @param {object} question
 * @param {string} question.title
 * @param {Child} question.body
 * @param {string} question.action The label of the button that agrees.
 * @param {() => unknown} question.run
 * @param {boolean} [question.danger]
 * @param {boolean} [question.wide]
 * @returns {Promise<boolean>} Whether it was done.
 */
export async function ask({ title, body, action, run, danger, wide }) {
  const problem = h("div.contents");
  const agree = h("button.primary", { class: danger && "danger" }, action);
  let outcome = Promise.resolve(false);

  async function attempt() {
    agree.ariaBusy = "true";
    try {
      await run();
      return true;
    } catch (error) {
      fill(problem, failure("That didn't work", error));
      problem.firstElementChild?.scrollIntoView({ block: "nearest" });
      return false;
    } finally {
      agree.ariaBusy = null;
    }
  }

  /** @param {() => void} close */
  const form = (close) =>
    h(
      "form",
      {
        async onsubmit(event) {
          event.preventDefault();
          if (agree.ariaBusy) return;
          outcome = attempt();
          if (await outcome) close();
        },
      },
      h("div.body.stack", body, problem),
      h("footer", h("button", { type: "button", onclick: close }, "Cancel"), agree),
    );

  await show(title, form, { wide });
  // Closing the dialog doesn't call back a request that is under way.
  return outcome;
}
