import { h } from "../dom.js";
import { ago } from "../format.js";
import { notice } from "../ui/notice.js";
import { faultLinks } from "./faults.js";

/** @import { Folder } from "./folder.js" */

/**
 * What concerns the whole folder, and not the open file.
 * @param {Folder} folder
 * @param {(path: string) => void} open
 */
export function banner(folder, open) {
  const { status, elsewhere } = folder;
  return [
    status.rejection &&
      notice(
        "warn",
        `The folder is refused, so revision ${status.revision} stays in force`,
        h("pre.rejection", faultLinks(status.rejection)),
      ),
    elsewhere.length > 0 &&
      notice(
        "info",
        "Another tab, open or closed, has unsaved edits",
        elsewhere.map((draft) =>
          h(
            "p",
            `${draft.path}, edited ${ago(new Date(draft.time).toISOString())}. `,
            h("button.link", "Continue here", {
              "aria-label": `Continue ${draft.path} here`,
              onclick() {
                folder.restore(draft);
                open(draft.path);
              },
            }),
          ),
        ),
      ),
  ];
}
