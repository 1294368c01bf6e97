import { h } from "../dom.js";
import { href } from "../router.js";
import { notice } from "../ui/notice.js";

/** The start of a line of a rejection, as in "strategies/hot.toml:3: ". */
const PLACE = /^((?:(?:strategies|words)\/)?[^\s/:]+\.(?:toml|txt|model))(?::(\d+))?(?=: )/;

/**
 * A link that opens a file of the policy at a line.
 * @param {string} file
 * @param {number} line From 1, or 0 for the whole file.
 * @param {string} label
 */
export function faultLink(file, line, label) {
  return h("a.fault", { href: href("formulas", { file, line: line ? String(line) : "" }) }, label);
}

/**
 * A rejection's text, with each fault's place as a link. Show it where line breaks are kept.
 * @param {string} text
 * @returns {Child}
 */
export function faultLinks(text) {
  return text.split(/(?<=\n)/).map((fault) => {
    const [place, file = "", line = 0] = PLACE.exec(fault) ?? [];
    return place ? [faultLink(file, Number(line), place), fault.slice(place.length)] : fault;
  });
}

/** @param {Api.PolicyFaultJson[]} faults */
export function faultNotice(faults) {
  const lines = faults.map(
    ({ path, line, message }) => `${path}${line ? `:${line}` : ""}: ${message}`,
  );
  return notice("bad", "The folder would be refused like this", h("pre", lines.join("\n")));
}
