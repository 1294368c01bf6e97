// Strings only ever become text nodes and attribute values, so nothing that users wrote is parsed.

/**
 * Makes an element, as in `h("a.quiet", { href }, "Text")`.
 * @template {string} Spec
 * @param {Spec} spec
 * @param {...(Child | Attributes)} parts
 */
export function h(spec, ...parts) {
  const [tag = "", ...classes] = spec.split(".");
  return /** @type {ElementOf<Spec>} */ (build(document.createElement(tag), classes, parts));
}

/**
 * As `h`, for SVG.
 * @param {string} spec
 * @param {...(Child | Attributes)} parts
 */
export function svg(spec, ...parts) {
  const [tag = "", ...classes] = spec.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, parts);
}

/**
 * Replaces an element's children. Focus passes to the new element with the same `data-focus`, or
 * else to the parent, so that a redraw doesn't send a keyboard user back to the top.
 * @param {HTMLElement} parent
 * @param {...Child} children
 */
export function fill(parent, ...children) {
  const focused = parent.contains(document.activeElement) && document.activeElement;
  parent.replaceChildren(...flatten(children));
  if (!(focused instanceof HTMLElement) || focused === document.activeElement) return;
  const key = focused.dataset.focus;
  const heir = focused.isConnected
    ? focused
    : key && parent.querySelector(`[data-focus="${CSS.escape(key)}"]`);
  if (!heir) parent.tabIndex = -1;
  /** @type {HTMLElement} */ (heir || parent).focus({ preventScroll: true });
}

/**
 * Sets styles through the CSSOM, because the content security policy forbids the attribute.
 * @template {HTMLElement} T
 * @param {T} element
 * @param {Record<string, string>} styles
 */
export function styled(element, styles) {
  for (const [name, value] of Object.entries(styles)) element.style.setProperty(name, value);
  return element;
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {string[]} classes
 * @param {(Child | Attributes)[]} parts
 */
function build(element, classes, parts) {
  for (const part of parts) {
    if (!part || typeof part === "string" || part instanceof Node || Array.isArray(part)) {
      for (const child of flatten(part)) element.append(child);
      continue;
    }
    for (const [name, value] of Object.entries(part)) {
      if (typeof value === "function") element.addEventListener(name.slice(2), value);
      else if (value === true) element.setAttribute(name, name.startsWith("aria-") ? "true" : "");
      else if (value !== false && value !== undefined) element.setAttribute(name, String(value));
    }
  }
  if (classes.length) element.classList.add(...classes);
  return element;
}

/**
 * @param {Child} child
 * @returns {(Node | string)[]}
 */
function flatten(child) {
  if (Array.isArray(child)) return child.flatMap(flatten);
  return child ? [child] : [];
}
