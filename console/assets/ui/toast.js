import { h } from "../dom.js";
import { messageOf } from "../error.js";

export const toasts = h("div.toasts", { role: "status" });

/**
 * @param {string} message
 * @param {"good" | "bad"} [tone]
 */
export function toast(message, tone = "good") {
  const element = h("div.toast", { class: tone }, message);
  toasts.append(element);
  setTimeout(() => element.remove(), tone === "bad" ? 12_000 : 4000);
}

/**
 * A button that ignores presses while its work is under way or it is `aria-disabled`, and reports
 * a failure.
 * @param {Attributes} attributes
 * @param {string} label
 * @param {(event: Event) => unknown} work
 */
export function actionButton(attributes, label, work) {
  const button = h("button", attributes, label, {
    async onclick(event) {
      // Not `disabled`, which would drop the focus.
      if (button.ariaBusy || button.ariaDisabled === "true") return;
      button.ariaBusy = "true";
      try {
        await work(event);
      } catch (error) {
        const left = error instanceof DOMException && error.name === "AbortError";
        if (!left) toast(messageOf(error), "bad");
      } finally {
        button.ariaBusy = null;
      }
    },
  });
  return button;
}
