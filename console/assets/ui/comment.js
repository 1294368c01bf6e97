import { h } from "../dom.js";
import { ago, count, moment, number, plural } from "../format.js";
import { userAddress } from "../moderation/links.js";
import { badge } from "./notice.js";

const FOLDED_LENGTH = 320;
const FOLDED_LINES = 5;

/**
 * Who wrote a comment and when.
 * @param {Api.Comment} comment
 * @param {...Child} extras
 */
export function byline({ authorId, createTime, pinned, pending }, ...extras) {
  return h(
    "div.byline",
    authorId
      ? h("a.author", { href: userAddress(authorId), title: authorId }, h("bdi", authorId))
      : h("span", "No author"),
    createTime && time(createTime),
    pinned && badge("info", "Pinned"),
    pending && badge("warn", "Pending"),
    extras,
  );
}

/** @param {string} when */
export function time(when) {
  return h("time", { datetime: when, title: moment(when) }, ago(when));
}

/**
 * A comment's text, folded if it is long.
 * @param {Api.Comment} comment
 */
export function commentText({ text, placeholder }) {
  if (!text) {
    return h("p.text.absent", placeholder ? "Gone, and listed for its replies" : "No text");
  }
  const start = folded(text);
  const words = h("span", start);
  if (start === text) return h("p.text", { dir: "auto" }, words);
  const toggle = h("button.link", "Show all", {
    "aria-expanded": "false",
    onclick() {
      const open = toggle.ariaExpanded === "false";
      toggle.ariaExpanded = String(open);
      toggle.textContent = open ? "Show less" : "Show all";
      words.textContent = open ? text : `${start}…`;
    },
  });
  words.append("…");
  return h("p.text", { dir: "auto" }, words, " ", toggle);
}

/**
 * As much of a text as shows until it is unfolded.
 * @param {string} text
 */
export function folded(text) {
  const opening = [...text.slice(0, 2 * FOLDED_LENGTH)].slice(0, FOLDED_LENGTH).join("");
  return opening.split("\n", FOLDED_LINES).join("\n");
}

/** @param {Api.Comment} comment */
export function votes({ likes, dislikes }) {
  return [
    h("span", plural(likes, "like")),
    Boolean(dislikes) && h("span", plural(dislikes, "dislike")),
  ];
}

/** @param {Api.Comment} comment */
export function scoreOf({ score }) {
  return h("span.score", { title: "Score" }, number(score));
}

/**
 * An arrow for a change of rank.
 * @param {number} places Positive is up.
 * @param {boolean} [orMore] The other rank lies beyond what was read.
 */
export function movement(places, orMore = false) {
  if (!places) return h("span.move", { role: "img", "aria-label": "Same place" }, "–");
  const up = places > 0;
  const size = Math.abs(places);
  const label = `${up ? "Up" : "Down"} ${count(size)}${orMore ? " or more" : ""}`;
  return h(
    "span.move",
    { class: up ? "good" : "bad", role: "img", "aria-label": label, title: label },
    `${up ? "↑" : "↓"}${count(size)}${orMore ? "+" : ""}`,
  );
}
