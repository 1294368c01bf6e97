import { fill, h } from "../dom.js";
import { card } from "../ui/controls.js";
import { empty } from "../ui/notice.js";

/** @import { Group } from "./reference.js" */

/**
 * The reference, with a search box. Pressing a name types it into the editor.
 * @param {(text: string) => void} insert
 */
export function lookup(insert) {
  /** @type {Group[]} */
  let reference = [];
  const results = h("div.lookup");
  const search = h("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": "Search the reference",
    oninput: draw,
  });

  /** @param {Api.ReferenceEntryJson} entry */
  function row({ name = "", description, parameters }) {
    const label = parameters ? `${name}(${parameters})` : name.replace(/\.$/, ".NAME");
    const onclick = () => insert(parameters ? `${name}(` : name);
    const button = h("button.link", { class: parameters ? "function" : "factor", onclick }, label);
    return [h("dt", button), h("dd", description)];
  }

  function draw() {
    const query = search.value.trim().toLowerCase();
    const groups = reference.flatMap(({ title, entries = [] }) => {
      const found = entries.filter((entry) =>
        Object.values(entry).join(" ").toLowerCase().includes(query),
      );
      return found.length ? [h("h3", title), h("dl", found.map(row))] : [];
    });
    fill(results, groups.length ? groups : empty("No match", "Try part of a name, such as like."));
  }

  const element = card("Reference", search, results);
  element.classList.add("reference");
  return {
    element,

    /** @param {Group[]} groups What the open file's formulas can use. */
    offer(groups) {
      if (groups === reference) return;
      reference = groups;
      draw();
    },
  };
}
