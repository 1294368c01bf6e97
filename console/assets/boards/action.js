import { h } from "../dom.js";
import { moment } from "../format.js";
import { ledgerLink, threadLink } from "./links.js";

/**
 * What an action was, why it earned what it did, and any appeal.
 * @param {Api.LedgerLineJson} line
 * @param {...Child} lead Goes before the action's name.
 */
export function account(line, ...lead) {
  const { action, time = "", topicId, commentId, sourceId, otherId, explanation, appeal } = line;
  return h(
    "div.action",
    h(
      "div.byline",
      lead,
      h("code", action),
      h("time", { datetime: time }, moment(time)),
      topicId && h("span", "in ", threadLink(topicId)),
      commentId && h("span", "comment ", h("bdi", commentId)),
      otherId && h("span", "with ", ledgerLink(otherId)),
      // An adjustment's source is only its request id.
      sourceId && action !== "adjustment" && h("span", "for ", h("bdi", sourceId)),
    ),
    explanation && h("p.text", explanation),
    appeal && h("blockquote", h("small", "Appeal"), h("p.text", { dir: "auto" }, appeal)),
  );
}
