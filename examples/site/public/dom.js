// Small pieces of the page. Nothing here parses HTML, so users' text stays text.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string | false)[]} children
 */
export function element(tag, properties, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children.filter((child) => child !== false));
  return made;
}

const notice = element("p", { className: "notice", role: "status", onclick: () => tell("") });
document.body.append(notice);

/** @param {string} message Empty clears it. */
export function tell(message) {
  notice.textContent = message;
}

/**
 * Makes a handler that runs one at a time, and tells the reader if it fails.
 * @param {() => unknown} action
 */
export function handler(action) {
  let isBusy = false;
  return async (/** @type {Event | undefined} */ event = undefined) => {
    event?.preventDefault();
    if (isBusy) return;
    isBusy = true;
    tell("");
    try {
      await action();
    } catch (error) {
      tell(error instanceof Error ? error.message : String(error));
    } finally {
      isBusy = false;
    }
  };
}

/**
 * @param {string} label
 * @param {() => unknown} action
 */
export function button(label, action, className = "quiet") {
  return element("button", { type: "button", className, onclick: handler(action) }, label);
}

/**
 * A box to write in. It keeps its text until `submit` has succeeded.
 * @param {{ label: string, verb: string, text?: string, cancel?: () => void }} options
 * @param {(text: string) => Promise<void>} submit
 */
export function composer({ label, verb, text = "", cancel }, submit) {
  const box = element("textarea", {
    ariaLabel: label,
    placeholder: label,
    value: text,
    required: true,
    maxLength: 4000,
    rows: 3,
    dir: "auto",
  });
  const onsubmit = handler(async () => {
    await submit(box.value);
    box.value = "";
  });
  const buttons = [cancel ? button("Cancel", cancel) : "", element("button", {}, verb)];
  return element("form", { className: "composer", onsubmit }, box, element("div", {}, ...buttons));
}

const relative = new Intl.RelativeTimeFormat("en");

/** @param {number} time */
export function ago(time) {
  const minutes = Math.floor((Date.now() - time) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return relative.format(-minutes, "minute");
  if (minutes < 48 * 60) return relative.format(-Math.floor(minutes / 60), "hour");
  return relative.format(-Math.floor(minutes / (24 * 60)), "day");
}
