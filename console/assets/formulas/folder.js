import { call } from "../api.js";
import { bare, drafts, isChange } from "./drafts.js";
import { asFile, merge, readFile, readFolder } from "./merge.js";

/** @import { Draft, StoredDraft } from "./drafts.js" */

export const BOARDS_FILE = "boards.toml";
export const MODEL_FILE = "removal.model";
export const TRAFFIC_FILE = "traffic.toml";

const MOST_UNDONE = 20;

/** @param {string} path */
export function strategyAt(path) {
  return /^strategies\/(.+)\.toml$/.exec(path)?.[1];
}

/** @param {string} path */
export function isWordList(path) {
  return path.startsWith("words/");
}

/**
 * The policy folder as the server last showed it, with the drafts laid over it. It fires `change`
 * when a text changes by any means but `edit`, so that no editor goes on from an outdated one.
 */
export class Folder extends EventTarget {
  /** @type {Map<string, string | null>} A word list is here only once it has been loaded. */
  saved = new Map();
  /** @type {Api.GetPolicyStatusResponseJson} */
  status = {};
  /** @type {StoredDraft[]} What other tabs have left unsaved. */
  elsewhere = [];
  /** @type {Draft[]} The latest last. */
  discarded = [];
  /** @type {string[]} */
  #paths = [];
  #lastRead = 0;

  /**
   * Reads the folder again, and merges what others have saved into the drafts.
   * @param {AbortSignal} [signal]
   * @param {string[]} [lists] Word lists to read too. Those with drafts always are.
   */
  async read(signal, lists = []) {
    const began = performance.now();
    await drafts.ready;
    const [all, elsewhere] = [drafts.all(), await drafts.elsewhere()];
    const wanted = [...all, ...elsewhere].map(({ path }) => path).concat(lists);
    const [{ paths, texts }, status] = await Promise.all([
      readFolder(wanted, signal),
      call("PolicyService/GetPolicyStatus", {}, signal),
    ]);
    const savedAt = (/** @type {string} */ path) => texts.get(path) ?? null;
    // A draft that can't be merged now, say for its size, must still open. Saving tries again.
    const merges = await Promise.all(
      all.map((draft) => merge(draft, savedAt(draft.path), signal).catch(() => undefined)),
    );
    if (began < this.#lastRead) return this;
    this.#lastRead = began;

    const stillThere = [...this.saved].filter(([path]) => paths.includes(path));
    [this.saved, this.#paths, this.status] = [new Map([...stillThere, ...texts]), paths, status];
    for (const [at, draft] of all.entries()) {
      const [merged, base] = [merges[at], savedAt(draft.path)];
      if (!merged || merged.conflicts.length || drafts.get(draft.path) !== draft) continue;
      if (merged.text === base) drafts.delete(draft.path);
      else if (draft.base !== base) drafts.set({ path: draft.path, base, text: merged.text });
    }
    this.elsewhere = elsewhere.filter((draft) => draft.text !== savedAt(draft.path));
    for (const draft of elsewhere) if (!this.elsewhere.includes(draft)) drafts.forget(draft);
    this.#changed();
    return this;
  }

  /**
   * Reads a word list afresh, unless it has a draft.
   * @param {string} path
   * @param {AbortSignal} signal
   */
  async load(path, signal) {
    if (isWordList(path) && !drafts.get(path)) this.saved.set(path, await readFile(path, signal));
  }

  paths() {
    const all = new Set([...this.#paths, ...this.changes().map(({ path }) => path)]);
    return [...all].filter((path) => path !== MODEL_FILE).sort();
  }

  /** The names of the strategies, once the drafts are applied. */
  strategies() {
    return this.paths().flatMap((path) => (this.has(path) && strategyAt(path)) || []);
  }

  /** @param {string} path */
  has(path) {
    const draft = drafts.get(path);
    return draft ? draft.text !== null : this.isSaved(path);
  }

  /** @param {string} path */
  isSaved(path) {
    return this.#paths.includes(path);
  }

  /** @param {string} path */
  text(path) {
    const draft = drafts.get(path);
    return draft ? draft.text : (this.saved.get(path) ?? null);
  }

  /**
   * @param {string} path
   * @param {string | null} text
   */
  edit(path, text) {
    const { base } = drafts.get(path) ?? { base: this.saved.get(path) ?? null };
    drafts.set({ path, base, text });
  }

  /** @param {string} path */
  isEdited(path) {
    return isChange(drafts.get(path));
  }

  /**
   * Whether the file has changed since its draft began, in a way that was not merged.
   * @param {string} path
   */
  clashes(path) {
    return this.isEdited(path) && drafts.get(path)?.base !== (this.saved.get(path) ?? null);
  }

  changes() {
    return drafts.all().filter(isChange);
  }

  edits() {
    return this.changes().map(asFile);
  }

  /** @param {string} path */
  discard(path) {
    this.#setAside(path);
    this.#changed();
  }

  /** @param {string} path */
  remove(path) {
    this.#setAside(path);
    this.edit(path, null);
    this.#changed();
  }

  /**
   * Brings back a discarded draft, or another tab's. One that it replaces counts as discarded.
   * @param {Draft | StoredDraft} draft
   */
  restore(draft) {
    this.discarded = this.discarded.filter((other) => other !== draft);
    this.elsewhere = this.elsewhere.filter((other) => other !== draft);
    this.#setAside(draft.path);
    drafts.set(bare(draft));
    if ("time" in draft) drafts.forget(draft);
    this.#changed();
  }

  /**
   * Drops the drafts that were saved. What has been typed since becomes a draft of the saved text.
   * @param {Draft[]} sent
   */
  settle(sent) {
    for (const { path, text: base } of sent) {
      const { text } = drafts.get(path) ?? { text: base };
      if (text === base) drafts.delete(path);
      else drafts.set({ path, base, text });
      // Until the next reading, which may bring lines that were merged in.
      this.saved.set(path, base);
      this.#paths = [
        ...this.#paths.filter((other) => other !== path),
        ...(base === null ? [] : [path]),
      ];
    }
    this.#changed();
  }

  /** @param {string} path */
  #setAside(path) {
    const draft = drafts.get(path);
    if (draft && isChange(draft)) this.discarded = [...this.discarded, draft].slice(-MOST_UNDONE);
    drafts.delete(path);
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}
