import { h } from "../dom.js";
import { field, idInput, select } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { BOARDS_FILE, isWordList, strategyAt, TRAFFIC_FILE } from "./folder.js";

/** @import { Folder } from "./folder.js" */

const BLANK_STRATEGY = 'description = ""\n\nscore = "1 + likes"\n';

/** The files that a policy has one of, each with the text that it starts from. */
const RULES = Object.entries({
  [BOARDS_FILE]:
    '[boards.trending]\nof = "topics"\nscore = "views + 5 * comments"\nwindow = "24h"\n',
  "models.toml":
    '# A formula reads this one as model.spam.\n# [models.spam]\n# address = "http://127.0.0.1:8081"\n# inputs = "text"\n',
  [TRAFFIC_FILE]: 'default = "best"\n',
});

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
      h(folder.has(path) ? "span" : "s", strategyAt(path) ?? path.replace("words/", "")),
      // The dot's room is always kept, so that no button moves when it appears.
      h("i.dot", state ? { class: faulty ? "bad" : "warn", role: "img", "aria-label": state } : {}),
    );
  }

  /**
   * @param {string} label
   * @param {() => Promise<string | undefined> | string} create Gives the new file's path.
   */
  const add = (label, create) =>
    h("button.add", label, {
      "data-focus": label,
      async onclick() {
        const path = await create();
        if (path) open(path);
      },
    });

  const paths = folder.paths();
  return [
    h("h2", "Strategies"),
    paths.filter(strategyAt).map(item),
    add("New strategy…", () => newStrategy(folder)),
    h("h2", "Word lists"),
    paths.filter(isWordList).map(item),
    add("New word list…", () => newWordList(folder)),
    h("h2", "Rules"),
    paths.filter((path) => !strategyAt(path) && !isWordList(path)).map(item),
    RULES.filter(([path]) => !paths.includes(path)).map(([path, text]) =>
      add(`Add ${path}`, () => {
        folder.edit(path, text);
        return path;
      }),
    ),
  ];
}

/** @param {Folder} folder */
function newStrategy(folder) {
  const model = select([["", "A blank formula"], ...folder.strategies()], "");
  return newFile(folder, {
    title: "New strategy",
    rule: { pattern: "[\\p{L}\\p{N}_\\-]{1,64}", title: "Up to 64 letters, digits, _ and -" },
    more: field("Start from", model),
    pathOf: (name) => `strategies/${name}.toml`,
    text: () => folder.text(`strategies/${model.value}.toml`) ?? BLANK_STRATEGY,
  });
}

/** @param {Folder} folder */
function newWordList(folder) {
  return newFile(folder, {
    title: "New word list",
    rule: { pattern: "[\\p{L}\\p{N}_]{1,64}", title: "Up to 64 letters, digits and _" },
    more: h("p.muted", "It changes no order until a formula reads it, as words.NAME."),
    pathOf: (name) => `words/${name}.txt`,
    text: () => "",
  });
}

/**
 * Asks for a name, and drafts the file. Resolves to its path.
 * @param {Folder} folder
 * @param {object} kind
 * @param {string} kind.title
 * @param {Attributes} kind.rule What the name may be.
 * @param {Child} kind.more
 * @param {(name: string) => string} kind.pathOf
 * @param {() => string} kind.text
 */
async function newFile(folder, { title, rule, more, pathOf, text }) {
  const name = idInput("", { required: true, ...rule });
  function run() {
    if (folder.has(pathOf(name.value))) throw new Error(`${name.value} exists already.`);
    folder.edit(pathOf(name.value), text());
  }
  const made = await ask({ title, body: [field("Name", name), more], action: "Create", run });
  return made ? pathOf(name.value) : undefined;
}
