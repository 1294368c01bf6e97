import { call } from "../api.js";
import { h } from "../dom.js";
import { plural } from "../format.js";
import { time } from "../ui/comment.js";
import { card } from "../ui/controls.js";
import { badge, empty } from "../ui/notice.js";
import { pagedList } from "../ui/paged.js";
import { region } from "../ui/region.js";
import { actionButton } from "../ui/toast.js";
import { diffView } from "./diff.js";
import { rollBack } from "./rollback.js";

/** @param {AbortSignal} signal */
export function revisions(signal) {
  /**
   * @param {AbortSignal} signal
   * @param {string} [pageToken]
   */
  async function list(signal, pageToken) {
    const page = await call("PolicyService/ListRevisions", { pageToken }, signal);
    return { items: page.revisions ?? [], token: page.nextPageToken };
  }

  const { element, reload } = region({
    signal,
    what: "the history",
    load: (signal) =>
      Promise.all([list(signal), call("PolicyService/GetPolicyStatus", {}, signal)]),
    /** @returns {Child} */
    draw: ([first, status], signal) =>
      first.items.length
        ? pagedList(
            first,
            (token) => list(signal, token),
            (revision) => row(revision, status, reload),
          )
        : empty("No revisions", "Each accepted edit of the policy shows here."),
  });
  return card("Revisions", h("span.muted", "Rolling back makes a new revision"), element);
}

/**
 * @param {Api.PolicyRevisionJson} revision
 * @param {Api.GetPolicyStatusResponseJson} status
 * @param {() => Promise<void>} reload
 * @returns {HTMLElement}
 */
function row({ revision = 0, acceptTime, author, note, differences = [] }, status, reload) {
  const inForce = revision === status.revision;
  const origin = revision === 1 ? "The first policy" : "Edited in the folder";
  async function restore() {
    await rollBack(revision);
    // Also after Cancel, which may follow a lost answer.
    await reload();
  }
  return h(
    "li.revision",
    h(
      "div",
      h(
        "div.byline",
        h("h3", `Revision ${revision}`),
        inForce && badge("good", "In force"),
        acceptTime && time(acceptTime),
        h("span", author ? `Saved by ${author}` : origin),
      ),
      note && h("p.text", note),
    ),
    // Going back to the revision in force is how a refused folder is put right.
    (!inForce || status.rejection) &&
      actionButton(
        { "aria-label": `Roll back to revision ${revision}`, "data-focus": `${revision}` },
        "Roll back…",
        restore,
      ),
    differences.length > 0 &&
      h(
        "details",
        { open: inForce },
        h("summary", `${plural(differences.length, "file")} changed`),
        h(
          "div.stack",
          differences.map((one) => diffView(one, { revision, fromRevision: revision - 1 })),
        ),
      ),
  );
}
