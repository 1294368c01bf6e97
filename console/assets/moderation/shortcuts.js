import { h } from "../dom.js";
import { messageOf } from "../error.js";
import { DOUBLE_PRESS_MS } from "../ui/presses.js";
import { toast } from "../ui/toast.js";
import { CHOICES, UNDO } from "./actions.js";

/** @import { Queue } from "./queue.js" */

export function shortcutHelp() {
  const keys = [
    ["j", "Next"],
    ["k", "Previous"],
    ["x", "Select"],
    ...CHOICES.map(({ key, label }) => [key, label]),
    ["b", "Ban"],
  ];
  return h(
    "p.shortcuts",
    keys.map(([key, label]) => h("span", h("kbd", key), ` ${label}`)),
  );
}

/**
 * @param {Queue} queue
 * @param {AbortSignal} signal
 */
export function listenForShortcuts(queue, signal) {
  let last = { key: "", time: 0 };

  /** @param {KeyboardEvent} event */
  async function obey({ key, repeat, timeStamp }) {
    const one = queue.cases.find(({ element }) => element.contains(document.activeElement));
    // The focus has moved on by then, so a double press would decide a row that nobody has read.
    const isDouble = repeat || (key === last.key && timeStamp - last.time < DOUBLE_PRESS_MS);
    if (!isDouble) last = { key, time: timeStamp };
    if (key === "j" || key === "k") return queue.step(one, key === "j" ? 1 : -1);
    if (isDouble) return;
    if (key === UNDO.key) return queue.undoLatest();
    if (key === "x") return one?.tick.click();
    if (key === "b") return one?.askToBan();
    const choice = CHOICES.find((choice) => choice.key === key);
    if (one && choice) await queue.choose(choice, one, true);
  }

  addEventListener(
    "keydown",
    (event) => {
      const { target, key, ctrlKey, metaKey, altKey } = event;
      const isTyping =
        target instanceof Element && target.closest("dialog, select, input:not([type=checkbox])");
      if (isTyping || ctrlKey || metaKey || altKey || !/^[a-z]$/.test(key)) return;
      // Otherwise the letter would land in the field of a dialog that it opens.
      event.preventDefault();
      obey(event).catch((error) => toast(messageOf(error), "bad"));
    },
    { signal },
  );
}
