import { call } from "../api.js";

export const BOARDS_FILE = "boards.toml";

const STORED = "upthread.drafts";

/**
 * Unsaved edits by path, each with the text that it started from. Null is no file. They outlast a
 * change of page and a reload.
 * @type {Map<string, { base: string | null, text: string | null }>}
 */
const drafts = new Map(JSON.parse(sessionStorage.getItem(STORED) ?? "[]"));

function storeDrafts() {
  try {
    sessionStorage.setItem(STORED, JSON.stringify([...drafts]));
  } catch {
    // A long word list can pass the quota. Better no stored drafts than older ones.
    sessionStorage.removeItem(STORED);
  }
}

/** @param {string} path */
export function strategyAt(path) {
  return /^strategies\/(.+)\.toml$/.exec(path)?.[1];
}

/** The policy folder as the server last showed it, with the drafts laid over it. */
export class Folder {
  /** @type {Map<string, string>} */
  saved = new Map();
  etag = "";
  /** @type {Api.GetPolicyStatusResponseJson} */
  status = {};
  withWordLists = [...drafts.keys()].some((path) => path.startsWith("words/"));

  /** @param {AbortSignal} [signal] */
  async read(signal) {
    const [policy, status] = await Promise.all([
      call("PolicyService/GetPolicy", { includeWordLists: this.withWordLists }, signal),
      call("PolicyService/GetPolicyStatus", {}, signal),
    ]);
    this.saved = new Map(policy.files?.map(({ path = "", text = "" }) => [path, text]));
    this.etag = policy.etag ?? "";
    this.status = status;
    // A draft that has since been committed is a draft no more.
    for (const [path, { text }] of drafts) this.edit(path, text);
    return this;
  }

  paths() {
    return [...new Set([...this.saved.keys(), ...drafts.keys()])].sort();
  }

  /** The names of the strategies, once the drafts are applied. */
  strategies() {
    return this.paths().flatMap((path) => (this.text(path) !== null && strategyAt(path)) || []);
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
    const saved = this.saved.get(path) ?? null;
    const { base } = drafts.get(path) ?? { base: saved };
    if (text === saved) drafts.delete(path);
    else drafts.set(path, { base, text });
    storeDrafts();
  }

  /** @param {string} path */
  discard(path) {
    drafts.delete(path);
    storeDrafts();
  }

  /** @param {string} path */
  isEdited(path) {
    return drafts.has(path);
  }

  /**
   * Whether someone else has changed the file since its draft began.
   * @param {string} path
   */
  clashes(path) {
    const draft = drafts.get(path);
    return draft !== undefined && draft.base !== (this.saved.get(path) ?? null);
  }

  /** @returns {Api.PolicyFileJson[]} */
  edits() {
    return [...drafts].map(([path, { text }]) =>
      text === null ? { path, deleted: true } : { path, text },
    );
  }
}
