import { h } from "../dom.js";
import { actionButton } from "./toast.js";

/**
 * A list with a button that appends its next page.
 * @template T
 * @param {{ items: T[], token?: string }} first
 * @param {(token: string) => Promise<{ items: T[], token?: string }>} next
 * @param {(item: T) => HTMLElement} draw Makes a list item.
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
      rows[0].focus({ preventScroll: true });
    }),
  );
  return [list, more];
}
