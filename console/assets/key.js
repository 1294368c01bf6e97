import { h } from "./dom.js";
import { revisit } from "./router.js";
import { field } from "./ui/controls.js";
import { ask } from "./ui/dialog.js";
import { notice } from "./ui/notice.js";

const STORED = "upthread.key";

const forget = h("button.quiet", { hidden: !currentKey(), onclick: forgetKey }, "Forget key");

/** @type {Promise<boolean> | undefined} */
let asking;

export function currentKey() {
  return sessionStorage.getItem(STORED) ?? "";
}

export function keyButton() {
  return forget;
}

/**
 * Resolves to whether a key was given. Calls that fail together share one question.
 * @param {string} refusal Why the last key was refused, if there was one.
 */
export function askForKey(refusal) {
  asking ??= question(refusal).finally(() => {
    asking = undefined;
  });
  return asking;
}

/** @param {string} refusal */
function question(refusal) {
  const input = h("input", {
    type: "password",
    required: true,
    autofocus: true,
    autocomplete: "off",
    // Anything else can't be sent in a header.
    pattern: "[ -~]+",
    title: "ASCII letters, digits and punctuation",
  });
  return ask({
    title: "This server needs a key",
    body: [
      refusal && notice("bad", "That key was refused", refusal),
      h("p", "Enter the secret of a key with the admin or moderate scope. Only this tab keeps it."),
      field("Key", input),
    ],
    action: "Use key",
    run() {
      sessionStorage.setItem(STORED, input.value.trim());
      forget.hidden = false;
    },
  });
}

function forgetKey() {
  sessionStorage.removeItem(STORED);
  forget.hidden = true;
  revisit();
}
