import { h } from "../dom.js";
import { card } from "./controls.js";
import { region } from "./region.js";
import { actionButton } from "./toast.js";

/**
 * A list with a button that appends its next page.
 * @template T
 * @param {Batch<T>} first
 * @param {(token: string) => Promise<Batch<T>>} next
 * @param {(item: T) => HTMLElement} draw Makes a list item.
 * @returns {[list: HTMLElement, more: HTMLElement]}
 */
export function pagedList(first, next, draw) {
  let { token } = first;
  const list = h("ol.list", first.items.map(draw));
  const more = h(
    "div.more",
    { hidden: !token },
    actionButton({}, "Show more", async () => {
      const page = await next(token ?? "");
      const rows = page.items.map(draw);
      list.append(...rows);
      token = page.token;
      more.hidden = !token;
      if (!rows[0]) return;
      rows[0].tabIndex = -1;
      rows[0].focus({ preventScroll: document.activeElement?.parentElement === more });
    }),
  );
  return [list, more];
}

/**
 * A card that loads a list's first page, and again on Refresh.
 * @template T
 * @param {object} options
 * @param {AbortSignal} options.signal
 * @param {string} options.title
 * @param {string} options.order
 * @param {string} options.what Ends "Couldn't load …".
 * @param {(signal: AbortSignal, token?: string) => Promise<Batch<T>>} options.read
 * @param {() => Child} options.none
 * @param {(first: Batch<T>, next: (token: string) => Promise<Batch<T>>, signal: AbortSignal) => Child} options.draw
 */
export function listCard({ signal, title, order, what, read, none, draw }) {
  const { element, reload } = region({
    signal,
    what,
    load: read,
    draw: (first, signal) =>
      first.items.length || first.token
        ? draw(first, (token) => read(signal, token), signal)
        : none(),
  });
  return card(
    title,
    h("div.row", h("span.muted", order), h("button", { onclick: reload }, "Refresh")),
    element,
  );
}
