import { h } from "../dom.js";
import { messageOf } from "../error.js";

/** @typedef {"good" | "warn" | "bad" | "info" | "plain"} Tone */

/**
 * @param {Tone} tone
 * @param {string} title
 * @param {...Child} body
 */
export function notice(tone, title, ...body) {
  return h(
    "div.notice",
    { class: tone, role: tone === "bad" && "alert" },
    h("strong", title),
    body.map((part) => (typeof part === "string" ? part && h("p", part) : part)),
  );
}

/**
 * @param {string} title
 * @param {unknown} error
 * @param {() => unknown} [retry]
 */
export function failure(title, error, retry) {
  const button = retry && h("button", { onclick: () => retry() }, "Try again");
  return notice("bad", title, messageOf(error), button);
}

/**
 * @param {string} title
 * @param {string} advice
 * @param {Child} [action]
 */
export function empty(title, advice, action) {
  return h("div.empty", h("strong", title), h("p", advice), action);
}

export function loading() {
  return h("div.loading", { role: "status", "aria-label": "Loading" }, h("i"), h("i"), h("i"));
}

/**
 * @param {Tone} tone
 * @param {string} text
 */
export function badge(tone, text) {
  return h("span.badge", { class: tone }, text);
}
