/**
 * The lines of a word list as it is edited. A removed line keeps its index, so that no row moves
 * and it can be brought back.
 */
export class WordLines {
  /** @type {Set<number>} */
  removed = new Set();

  /** @param {string} text */
  constructor(text) {
    this.lines = splitLines(text);
  }

  text() {
    const kept = this.removed.size
      ? this.lines.filter((_, at) => !this.removed.has(at))
      : this.lines;
    return kept.length ? `${kept.join("\n")}\n` : "";
  }

  /** @param {number} index */
  at(index) {
    const line = this.lines[index] ?? "";
    const tab = isRemark(line) ? -1 : line.indexOf("\t");
    return tab < 0
      ? { phrase: line, weight: "" }
      : { phrase: line.slice(0, tab), weight: line.slice(tab + 1) };
  }

  /**
   * @param {number} index One past the last adds a line.
   * @param {string} phrase
   * @param {string} weight Empty is the default.
   */
  set(index, phrase, weight) {
    const [words, number] = [phrase.replaceAll("\t", " "), weight.trim()];
    this.lines[index] = number ? `${words}\t${number}` : words;
  }

  /** @param {string} text Lines as a file has them. */
  append(text) {
    const added = splitLines(text);
    this.lines = this.lines.concat(added);
    return added.length;
  }

  /**
   * The indexes of the lines that hold the query, in any case. Blank lines are left out.
   * @param {string} query
   */
  find(query) {
    const wanted = query.trim().toLowerCase();
    const holds = (line = "") => (wanted ? line.toLowerCase().includes(wanted) : line.trim());
    return [...this.lines.keys()].filter((at) => holds(this.lines[at]));
  }

  /** @param {string} phrase */
  indexOfPhrase(phrase) {
    const wanted = phrase.trim().toLowerCase();
    const is = (/** @type {number} */ at) => this.at(at).phrase.trim().toLowerCase() === wanted;
    return this.find(phrase).find((at) => is(at) && !this.removed.has(at));
  }

  /**
   * Its line in the file, from 1.
   * @param {number} index
   */
  lineOf(index) {
    return index + 1 - [...this.removed].filter((gone) => gone < index).length;
  }

  /** @param {number} line */
  indexOf(line) {
    const gone = [...this.removed].sort((a, b) => a - b);
    return gone.reduce((index, at) => (at <= index ? index + 1 : index), line - 1);
  }
}

/** @param {string} line */
export function isRemark(line) {
  return line === "#" || line.startsWith("# ");
}

/** @param {string} text */
function splitLines(text) {
  const lines = text.split(/\r\n?|\n/);
  if (!lines.at(-1)) lines.pop();
  return lines;
}
