import { fill, h } from "../dom.js";
import { actionButton, toast } from "../ui/toast.js";
import { banner } from "./banner.js";
import { saveDrafts } from "./change.js";
import { checker } from "./checker.js";
import { fileList } from "./files.js";
import { BOARDS_FILE, isWordList, MODEL_FILE, strategyAt, TRAFFIC_FILE } from "./folder.js";
import { lookup } from "./lookup.js";
import { preview } from "./preview.js";
import { source } from "./source.js";
import { marksIn, verdict } from "./verdict.js";

/** @import { Folder } from "./folder.js" */
/** @import { Reference } from "./reference.js" */
/** @import { Findings } from "./verdict.js" */

const PAUSE_MS = 250;

/**
 * The files, the editor and the preview, kept in step.
 * @param {Visit} visit
 * @param {Folder} folder
 * @param {Reference} reference
 */
export function workbench(visit, folder, { forStrategies, forBoards, kinds }) {
  const { signal } = visit;
  let path = "";
  /** @type {Findings} */
  let checked = { faults: [], warnings: [] };
  /** @type {Api.PolicyFaultJson[]} */
  let previewed = [];

  const notices = h("div.contents");
  const files = h("nav.menu.files", { "aria-label": "Files" });
  const title = h("h2");
  const lines = h("div.verdict-line", { role: "status" });
  const remove = h("button.quiet", { onclick: () => folder.remove(path) }, "Delete file");
  const discard = h("button.quiet", { onclick: () => folder.discard(path) }, "Discard edit");
  const save = actionButton({ class: "primary", "aria-keyshortcuts": "Control+S" }, "Save…", () =>
    saveDrafts(folder),
  );
  const outcome = preview(visit, folder, (warnings) => {
    previewed = warnings;
    drawFindings();
  });
  const editor = source(folder, kinds, signal, () => {
    drawFrame();
    recheck(PAUSE_MS);
  });
  const reference = lookup(editor.insert);
  const check = checker(folder, signal, (findings) => {
    [checked, previewed] = [findings, []];
    drawFrame();
    drawFindings();
    if (findings.instead) outcome.hold("The preview is out of date.");
    else if (findings.faults.length) outcome.hold("The preview waits until the faults are fixed.");
    else outcome.update();
  });

  /** @param {string} wanted */
  async function open(wanted, line = 0) {
    const isThere = folder.paths().includes(wanted);
    path = isThere ? wanted : firstFile(folder);
    visit.remember({ file: path, line: isThere && line ? String(line) : "" });
    title.textContent = path;
    // Boards reorder no comments, and a word list has no formulas.
    outcome.element.hidden = path === BOARDS_FILE;
    reference.element.hidden = isWordList(path);
    reference.offer(path === BOARDS_FILE ? forBoards : forStrategies);
    const opened = editor.open(path, () => open(wanted, line));
    redraw();
    if (!(await opened)) return;
    drawFrame();
    drawFindings();
    if (isThere && line) editor.goTo(line);
  }

  function redraw() {
    editor.refresh();
    outcome.follow(strategyAt(path));
    checked = { ...checked, instead: h("p", "Checking…") };
    fill(notices, banner(folder, open));
    drawFrame();
    drawFindings();
    recheck(0);
  }

  /** @param {number} pause */
  function recheck(pause) {
    outcome.wait();
    check(pause);
  }

  function drawFrame() {
    fill(files, fileList({ folder, current: path, faults: checked.faults, open }));
    const isOptional = path !== TRAFFIC_FILE && folder.isSaved(path);
    remove.disabled = !(editor.isReady() && isOptional && folder.has(path));
    discard.disabled = !folder.isEdited(path);
    save.disabled = !folder.changes().length || checked.faults.length > 0;
  }

  function drawFindings() {
    const warnings = [...previewed, ...checked.warnings.filter((one) => one.path === path)];
    const findings = { ...checked, warnings };
    editor.mark(marksIn(path, findings));
    fill(lines, verdict(folder, path, findings, open));
  }

  /** @param {URLSearchParams} address */
  function follow(address) {
    const file = address.get("file") ?? "";
    if (file && !folder.paths().includes(file)) toast(`The folder has no ${file}.`, "bad");
    open(file, Math.max(0, Number.parseInt(address.get("line") ?? "", 10) || 0));
  }

  /**
   * Following a fault's link in place keeps the editor's undo history.
   * @param {Event} event
   */
  function followFault(event) {
    const link = event.target instanceof Element && event.target.closest("a.fault");
    const address =
      link instanceof HTMLAnchorElement && new URLSearchParams(link.hash.split("?")[1]);
    if (!address || address.get("file") === MODEL_FILE) return;
    event.preventDefault();
    follow(address);
  }

  /** @param {KeyboardEvent} event */
  function shortcut(event) {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (document.querySelector("dialog")) return;
    if (checked.faults.length) toast("Fix the faults first.", "bad");
    save.click();
  }

  addEventListener("keydown", shortcut, { signal });
  const changed = () => (folder.paths().includes(path) ? redraw() : open(""));
  folder.addEventListener("change", changed, { signal });
  follow(visit.params);
  return h(
    "div.stack",
    { onclick: followFault },
    notices,
    h(
      "div.workbench",
      files,
      h(
        "section.card.source",
        { "aria-label": "Editor" },
        h("header", title, h("div.row", remove, discard, save)),
        editor.element,
        lines,
      ),
      outcome.element,
      reference.element,
    ),
  );
}

/**
 * An unfinished draft, or else the default strategy.
 * @param {Folder} folder
 */
function firstFile(folder) {
  const name = /^\s*default\s*=\s*["'](.+?)["']/m.exec(folder.text(TRAFFIC_FILE) ?? "")?.[1];
  const paths = folder.paths();
  const usual = paths.find((path) => path === `strategies/${name}.toml`);
  return folder.changes()[0]?.path ?? usual ?? paths[0] ?? TRAFFIC_FILE;
}
