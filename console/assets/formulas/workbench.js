import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { messageOf } from "../error.js";
import { plural } from "../format.js";
import { notice } from "../ui/notice.js";
import { actionButton, toast } from "../ui/toast.js";
import { saveDrafts } from "./change.js";
import { editor } from "./editor.js";
import { fileList } from "./files.js";
import { BOARDS_FILE, strategyAt } from "./folder.js";
import { lookup } from "./lookup.js";
import { preview } from "./preview.js";

/** @import { Folder } from "./folder.js" */
/** @import { Reference } from "./reference.js" */

const PAUSE_MS = 250;

/**
 * The files, the editor and the preview, kept in step.
 * @param {Visit} visit
 * @param {Folder} folder
 * @param {Reference} reference
 */
export function workbench(visit, folder, { forStrategies, forBoards, kinds }) {
  let path = "";
  /** @type {Api.PolicyFaultJson[]} */
  let faults = [];
  let checking = new AbortController();
  let timer = 0;

  const banner = h("div.contents");
  const files = h("nav.menu.files", { "aria-label": "Files" });
  const title = h("h2");
  const tools = h("span.contents");
  const verdict = h("div.verdict-line", { role: "status" });
  const save = actionButton(
    { class: "primary", "aria-keyshortcuts": "Control+S" },
    "Save…",
    saveAll,
  );
  const outcome = preview(visit, folder);
  const source = editor(kinds, (text) => {
    folder.edit(path, text);
    drawFrame();
    check(PAUSE_MS);
  });
  const reference = lookup(source.insert);

  /** @param {string} wanted */
  function open(wanted) {
    const paths = folder.paths();
    path = paths.includes(wanted) ? wanted : firstFile(folder);
    visit.remember({ file: path });
    title.textContent = path;
    source.open(
      path,
      folder.text(path) ?? folder.saved.get(path) ?? "",
      folder.text(path) === null,
    );
    outcome.follow(strategyAt(path));
    // Boards reorder no comments, so there is nothing to preview.
    outcome.element.hidden = path === BOARDS_FILE;
    reference.offer(path === BOARDS_FILE ? forBoards : forStrategies);
    drawFrame();
    drawFaults();
    check(0);
  }

  /** @param {number} pause */
  function check(pause) {
    clearTimeout(timer);
    checking.abort();
    checking = new AbortController();
    const signal = AbortSignal.any([visit.signal, checking.signal]);
    outcome.wait();
    timer = setTimeout(async () => {
      try {
        const answer = await call("PolicyService/CheckPolicy", { edits: folder.edits() }, signal);
        if (signal.aborted) return;
        faults = answer.faults ?? [];
        drawFrame();
        drawFaults();
        if (faults.length) outcome.hold("The preview waits until the fault is fixed.");
        else outcome.update();
      } catch (error) {
        if (signal.aborted) return;
        const retry = h("button.link", { onclick: () => check(0) }, "Try again");
        fill(verdict, h("p.bad", `Couldn't check the edit. ${messageOf(error)} `, retry));
        outcome.hold("The preview is out of date.");
      }
    }, pause);
  }

  function drawFrame() {
    fill(files, fileList({ folder, current: path, faults, open }));
    fill(banner, warnings(folder, path));
    save.disabled = !folder.edits().length || faults.length > 0;
    /**
     * @param {string} label
     * @param {() => void} change
     */
    const tool = (label, change) =>
      h("button.quiet", label, {
        "data-focus": "tool",
        onclick() {
          change();
          open(path);
        },
      });
    fill(
      tools,
      folder.isEdited(path)
        ? tool(folder.text(path) === null ? "Keep file" : "Discard edit", () =>
            folder.discard(path),
          )
        : path !== "traffic.toml" && tool("Delete file", () => folder.edit(path, null)),
    );
  }

  function drawFaults() {
    source.mark(faults.find((fault) => fault.path === path)?.line ?? 0);
    const edited = folder.edits().length;
    const calm = edited ? `No faults. ${plural(edited, "file")} to save.` : "No unsaved edits.";
    fill(
      verdict,
      faults.length ? faults.map(faultLine) : h("p", { class: edited > 0 && "good" }, calm),
    );
  }

  /** @param {Api.PolicyFaultJson} fault */
  function faultLine({ path: where = "", line, message }) {
    const place = [where !== path && where, line && `line ${line}`].filter(Boolean).join(", ");
    const go = () => {
      if (where !== path) open(where);
      source.goTo(line ?? 1);
    };
    return h("p.bad", place && [h("button.link", { onclick: go }, place), " "], message);
  }

  async function saveAll() {
    try {
      await saveDrafts(folder);
    } finally {
      if (!visit.signal.aborted) open(path);
    }
  }

  /** @param {KeyboardEvent} event */
  function shortcut(event) {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (document.querySelector("dialog")) return;
    if (faults.length) toast("Fix the fault first.", "bad");
    save.click();
  }
  addEventListener("keydown", shortcut, { signal: visit.signal });

  open(visit.params.get("file") ?? "");
  return [
    banner,
    h(
      "div.workbench",
      files,
      h(
        "section.card.source",
        { "aria-label": "Editor" },
        h("header", title, h("div.row", tools, save)),
        source.element,
        verdict,
      ),
      outcome.element,
      reference.element,
    ),
  ];
}

/**
 * An unfinished draft, or else the default strategy.
 * @param {Folder} folder
 */
function firstFile(folder) {
  const name = /^\s*default\s*=\s*["'](.+?)["']/m.exec(folder.text("traffic.toml") ?? "")?.[1];
  const paths = folder.paths();
  const usual = paths.find((path) => path === `strategies/${name}.toml`);
  return folder.edits()[0]?.path ?? usual ?? paths[0] ?? "traffic.toml";
}

/**
 * @param {Folder} folder
 * @param {string} path
 */
function warnings(folder, path) {
  const { rejection, revision } = folder.status;
  return [
    rejection &&
      notice(
        "warn",
        `The folder is refused, so revision ${revision} stays in force`,
        h("pre", rejection),
      ),
    folder.clashes(path) &&
      notice(
        "warn",
        `${path} has changed since you began this edit`,
        "Saving replaces that change, and shows you the differences first. Discard your edit to start from the new text.",
      ),
    folder.text(path) === null && notice("warn", `${path} will be deleted when you save`),
  ];
}
