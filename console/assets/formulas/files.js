import { h } from "../dom.js";
import { field, select } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { actionButton } from "../ui/toast.js";
import { strategyAt } from "./folder.js";

/** @import { Folder } from "./folder.js" */

const BLANK = 'description = ""\n\nscore = "1 + likes"\n';

/**
 * @param {object} options
 * @param {Folder} options.folder
 * @param {string} options.current
 * @param {Api.PolicyFaultJson[]} options.faults
 * @param {(path: string) => void} options.open
 */
export function fileList({ folder, current, faults, open }) {
  /** @param {string} path */
  function item(path) {
    const faulty = faults.some((fault) => fault.path === path);
    const state = faulty ? "has a fault" : folder.isEdited(path) && "edited";
    return h(
      "button",
      { "aria-current": path === current, "data-focus": path, onclick: () => open(path) },
      h(folder.text(path) === null ? "s" : "span", strategyAt(path) ?? path.replace("words/", "")),
      state && h("i.dot", { class: faulty ? "bad" : "warn", role: "img", "aria-label": state }),
    );
  }

  async function showWordLists() {
    folder.withWordLists = true;
    await folder.read();
    open(folder.paths().find(isWordList) ?? current);
  }

  const paths = folder.paths();
  const wordLists = paths.filter(isWordList);
  return [
    h("h2", "Strategies"),
    paths.filter(strategyAt).map(item),
    h("button.add", "New strategy…", {
      "data-focus": "new",
      onclick: () => newStrategy(folder, open),
    }),
    h("h2", "Rules"),
    paths.filter((path) => !strategyAt(path) && !isWordList(path)).map(item),
    h("h2", "Word lists"),
    folder.withWordLists
      ? wordLists.map(item)
      : actionButton({ class: "add" }, "Show word lists", showWordLists),
    folder.withWordLists && !wordLists.length && h("small", "None"),
  ];
}

/** @param {string} path */
function isWordList(path) {
  return path.startsWith("words/");
}

/**
 * @param {Folder} folder
 * @param {(path: string) => void} open
 */
async function newStrategy(folder, open) {
  const name = h("input", {
    required: true,
    autocomplete: "off",
    pattern: "[A-Za-z0-9_\\-]{1,64}",
    title: "Up to 64 letters, digits, _ and -",
  });
  const model = select([["", "A blank formula"], ...folder.strategies()], "");
  const path = () => `strategies/${name.value}.toml`;
  const made = await ask({
    title: "New strategy",
    body: [field("Name", name), field("Start from", model)],
    action: "Create",
    run() {
      if (folder.text(path()) !== null) throw new Error(`${name.value} exists already.`);
      folder.edit(path(), folder.text(`strategies/${model.value}.toml`) ?? BLANK);
    },
  });
  if (made) open(path());
}
