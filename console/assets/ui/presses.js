// A double press is one press. By the time of the second, another button may be in the first one's
// place: its opposite, a dialog's, or one that a dialog covered.

export const DOUBLE_PRESS_MS = 500;
const FINGER_PIXELS = 30;

/** @type {{ time: number, x: number, y: number } | undefined} The latest press of a button. */
let last;
/** How the coming click is made: "mouse", "pen", "touch" or "key". */
let means = "";

export function ignoreDoublePresses() {
  /**
   * @template {keyof WindowEventMap} Kind
   * @param {Kind} kind
   * @param {(event: WindowEventMap[Kind]) => void} listener
   */
  const before = (kind, listener) => addEventListener(kind, listener, { capture: true });

  before("pointerdown", ({ pointerType }) => use(pointerType));
  before("input", () => use(""));
  before("keydown", (event) => {
    const presses = event.key === "Enter" || event.key === " ";
    use(presses ? "key" : "");
    if (presses && event.repeat && event.target instanceof HTMLButtonElement) swallow(event);
  });
  before("click", (event) => {
    // The page's own clicks, such as a download's, are no presses.
    if (!event.isTrusted) return;
    if (repeatsLast(event)) return swallow(event);
    const onButton = event.target instanceof Element && event.target.closest("button");
    last = onButton ? { time: event.timeStamp, x: event.clientX, y: event.clientY } : undefined;
  });
}

/** @param {string} next */
function use(next) {
  if (next !== means) last = undefined;
  means = next;
}

/** @param {MouseEvent} event */
function repeatsLast({ detail, timeStamp, clientX, clientY }) {
  if (!last) return false;
  // The system counts a mouse's clicks, at the speed that its user has chosen.
  if (means === "mouse") return detail > 1;
  const near = Math.hypot(clientX - last.x, clientY - last.y) < FINGER_PIXELS;
  return timeStamp - last.time < DOUBLE_PRESS_MS && (means === "key" || near);
}

/** @param {Event} event */
function swallow(event) {
  event.preventDefault();
  event.stopPropagation();
}
