import { call } from "../api.js";
import { h } from "../dom.js";
import { messageOf } from "../error.js";

/** @import { Folder } from "./folder.js" */
/** @import { Findings } from "./verdict.js" */

/**
 * Gives a function that has the drafts checked after a pause. Each call overtakes the one before.
 * @param {Folder} folder
 * @param {AbortSignal} life
 * @param {(findings: Findings) => void} report
 */
export function checker(folder, life, report) {
  let latest = new AbortController();
  let timer = 0;

  /** @param {AbortSignal} signal */
  async function run(signal) {
    try {
      const request = { edits: folder.edits() };
      const { faults = [], warnings = [] } = await call(
        "PolicyService/CheckPolicy",
        request,
        signal,
      );
      if (!signal.aborted) report({ faults, warnings });
    } catch (error) {
      if (signal.aborted) return;
      const retry = h("button.link", { onclick: () => check(0) }, "Try again");
      const instead = h("p.bad", `Couldn't check the edit. ${messageOf(error)} `, retry);
      report({ faults: [], warnings: [], instead });
    }
  }

  /** @param {number} pause */
  function check(pause) {
    clearTimeout(timer);
    latest.abort();
    latest = new AbortController();
    timer = setTimeout(run, pause, AbortSignal.any([life, latest.signal]));
  }

  return check;
}
