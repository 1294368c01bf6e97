import { h } from "../dom.js";
import { field, idInput } from "./controls.js";

/**
 * A box for a user's id, which leads to their address.
 * @param {string} userId
 * @param {(userId: string) => string} addressOf
 */
export function userSearch(userId, addressOf) {
  const input = idInput(userId, { required: true });
  return h(
    "form.toolbar",
    {
      onsubmit(event) {
        event.preventDefault();
        location.hash = addressOf(input.value);
      },
    },
    field("User id", input),
    h("button", "Find"),
  );
}
