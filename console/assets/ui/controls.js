import { h } from "../dom.js";

/** @typedef {[value: string, label: string]} Choice */

let fields = 0;

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export function field(label, control) {
  control.id = `field-${++fields}`;
  return h("div.field", h("label", { for: control.id }, label), control);
}

/**
 * A box for an id or a name, which the browser should neither correct nor complete. It trims what
 * was typed or pasted before any other listener, or a form, reads it.
 * @param {string} value
 * @param {Attributes} attributes
 */
export function idInput(value, attributes) {
  const trim = () => {
    input.value = input.value.trim();
  };
  const plain = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
  const input = h("input", { value, onchange: trim }, plain, attributes);
  return input;
}

/**
 * @param {(Choice | string)[]} choices
 * @param {string} chosen
 * @param {(value: string) => unknown} [choose]
 */
export function select(choices, chosen, choose) {
  const element = h(
    "select",
    choices.map((choice) => {
      const [value, label] = typeof choice === "string" ? [choice, choice] : choice;
      return h("option", { value, selected: value === chosen }, label);
    }),
  );
  if (choose) element.addEventListener("change", () => choose(element.value));
  return element;
}

/**
 * A row of buttons, of which one is pressed.
 * @param {string} name
 * @param {Choice[]} choices
 * @param {string} chosen
 * @param {(value: string) => unknown} choose
 */
export function segments(name, choices, chosen, choose) {
  return h(
    "div.segments",
    { role: "group", "aria-label": name },
    choices.map(([value, label]) =>
      h("button", label, {
        "aria-pressed": String(value === chosen),
        "data-focus": `${name} ${value}`,
        onclick: () => choose(value),
      }),
    ),
  );
}

/**
 * Links to the views of one page.
 * @param {[address: string, label: Child, current: boolean][]} views
 */
export function tabs(views) {
  return h(
    "nav.segments",
    { "aria-label": "Views" },
    views.map(([href, label, current]) => h("a", { href, "aria-current": current }, label)),
  );
}

/**
 * @param {string} title
 * @param {string} purpose
 * @param {...Child} controls
 */
export function heading(title, purpose, ...controls) {
  return h("div.heading", h("div", h("h1", title), h("p", purpose)), h("div.row", controls));
}

/**
 * @param {string} title
 * @param {Child} aside
 * @param {...Child} body
 */
export function card(title, aside, ...body) {
  return h("section.card", { "aria-label": title }, h("header", h("h2", title), aside), body);
}

/**
 * The first cell of each row is its heading.
 * @param {string[]} columns
 * @param {Child[][]} rows
 */
export function table(columns, rows) {
  const head = columns.map((name) => h("th", { scope: "col" }, name));
  const body = rows.map(([first, ...rest]) =>
    h(
      "tr",
      h("th", { scope: "row" }, first),
      rest.map((cell) => h("td", cell)),
    ),
  );
  return h("div.scroll", h("table", h("thead", h("tr", head)), h("tbody", body)));
}

/** @param {[label: string, value: Child, remark?: Child][]} figures */
export function tiles(figures) {
  return h(
    "dl.tiles",
    figures.map(([label, value, remark]) =>
      h("div", h("dt", label), h("dd.figure", value), remark && h("dd.muted", remark)),
    ),
  );
}
