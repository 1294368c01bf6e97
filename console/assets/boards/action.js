import { h } from "../dom.js";
import { ledgerLink, threadLink } from "./links.js";
import { zoned } from "./zone.js";

/**
 * What an action was, and when and where.
 * @param {Api.LedgerLineJson} line
 * @param {string} timeZone
 * @param {Child} [lead] Goes before the action's name.
 */
export function actionByline(line, timeZone, lead) {
  const { action, time = "", topicId, commentId, sourceId, otherId } = line;
  return h(
    "div.byline",
    lead,
    h("code", action),
    h("time", { datetime: time, title: timeZone }, zoned(time, timeZone)),
    topicId && h("span", "in ", threadLink(topicId)),
    commentId && h("span", "comment ", h("bdi", commentId)),
    otherId && h("span", "with ", ledgerLink(otherId)),
    // An adjustment's source is only its request id.
    sourceId && action !== "adjustment" && h("span", "for ", h("bdi", sourceId)),
  );
}

/**
 * Someone's words, under a line that says whose.
 * @param {Child} caption
 * @param {Child} words
 */
export function quote(caption, words) {
  const text = typeof words === "string" ? words && h("p.text", { dir: "auto" }, words) : words;
  return h("blockquote", h("small", caption), text);
}
