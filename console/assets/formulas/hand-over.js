import { h } from "../dom.js";
import { tell } from "../ui/dialog.js";
import { notice } from "../ui/notice.js";
import { actionButton } from "../ui/toast.js";

// Laying out all of a long word list would freeze the page.
const MOST_SHOWN = 50_000;

/**
 * Gives the user the files that the server could not write.
 * @param {Api.PolicyFileJson[]} files
 */
export function handOver(files) {
  return tell("Commit these files", () => [
    notice(
      "warn",
      "Nothing was saved",
      "This server's policy folder is read-only, or it has none. Make these changes where the folder comes from.",
    ),
    files.map(({ path = "", text = "", deleted }) =>
      h(
        "section.file",
        h("header", h("code", path), deleted ? "Delete this file" : takeAway(path, text)),
        !deleted && h("pre", { tabindex: 0 }, text.length > MOST_SHOWN ? "Too long to show" : text),
      ),
    ),
  ]);
}

/**
 * @param {string} path
 * @param {string} text
 */
function takeAway(path, text) {
  function download() {
    const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
    h("a", { href, download: path.split("/").at(-1) }).click();
    URL.revokeObjectURL(href);
  }
  const copy = actionButton({ class: "quiet" }, "Copy", async () => {
    await navigator.clipboard.writeText(text);
    copy.textContent = "Copied";
  });
  // Browsers keep the clipboard from a page that came over plain HTTP from another machine.
  return h(
    "div.row",
    isSecureContext && copy,
    h("button.quiet", { onclick: download }, "Download"),
  );
}
