// Unsaved edits. Each tab has its own, and keeps a copy in IndexedDB, which has room for a long word
// list and outlasts the tab.

/**
 * A file's new text, and the text that the edit began from. Null is no file.
 * @typedef {{ path: string, base: string | null, text: string | null }} Draft
 * @typedef {Draft & { tab: string, time: number }} StoredDraft
 */

const TAB = "upthread.tab";
const STORE = "drafts";

const tab = sessionStorage.getItem(TAB) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
// The id is stored only across a reload. A duplicated tab gets a copy of the storage, and would share it.
sessionStorage.removeItem(TAB);
addEventListener("pagehide", () => sessionStorage.setItem(TAB, tab));
addEventListener("pageshow", () => sessionStorage.removeItem(TAB));

/** @type {Map<string, Draft>} */
const own = new Map();
/** @type {Set<string>} The paths whose stored copies are out of date. */
const unstored = new Set();
let storing = false;

/** @type {Promise<IDBDatabase>} */
const database = new Promise((resolve, reject) => {
  const request = indexedDB.open("upthread");
  request.onupgradeneeded = () =>
    request.result.createObjectStore(STORE, { keyPath: ["tab", "path"] });
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

export const drafts = {
  /** False while the browser refuses to store them. */
  areKept: true,

  /** Settles once this tab's drafts are back from before a reload. */
  ready: readAll().then((all) => {
    for (const draft of all) if (draft.tab === tab) own.set(draft.path, bare(draft));
  }),

  /** @param {string} path */
  get: (path) => own.get(path),

  /** Those that were edited back to where they began are among them. */
  all: () => [...own.values()],

  /** @param {Draft} draft */
  set(draft) {
    own.set(draft.path, draft);
    store(draft.path);
  },

  /** @param {string} path */
  delete(path) {
    if (own.delete(path)) store(path);
  },

  /** Those of other tabs, open or closed, the latest first. */
  async elsewhere() {
    return (await readAll()).filter((one) => one.tab !== tab).sort((a, b) => b.time - a.time);
  },

  /** @param {StoredDraft} draft Another tab's. */
  forget: (draft) => transact("readwrite", (store) => store.delete([draft.tab, draft.path])),
};

/**
 * @param {Draft} draft
 * @returns {Draft} Without what only a stored one has.
 */
export function bare({ path, base, text }) {
  return { path, base, text };
}

/** @param {Draft | undefined} draft */
export function isChange(draft) {
  return draft !== undefined && draft.text !== draft.base;
}

// A private window, or a full disk, keeps nothing once the tab is closed.
addEventListener("beforeunload", (event) => {
  if (drafts.all().some(isChange)) event.preventDefault();
});

/** @returns {Promise<StoredDraft[]>} */
async function readAll() {
  return (await transact("readonly", (store) => store.getAll()))?.result ?? [];
}

/**
 * Writes one at a time, so that fast typing in a long list doesn't pile up copies of it.
 * @param {string} changed
 */
async function store(changed) {
  unstored.add(changed);
  if (storing) return;
  storing = true;
  for (const path of unstored) {
    unstored.delete(path);
    const draft = own.get(path);
    const write = (/** @type {IDBObjectStore} */ store) =>
      isChange(draft) ? store.put({ ...draft, tab, time: Date.now() }) : store.delete([tab, path]);
    drafts.areKept = Boolean(await transact("readwrite", write));
  }
  storing = false;
}

/**
 * Resolves to the finished request, or to nothing if the browser refused it.
 * @template {IDBRequest<any>} Request
 * @param {IDBTransactionMode} mode
 * @param {(store: IDBObjectStore) => Request} ask
 */
async function transact(mode, ask) {
  try {
    const transaction = (await database).transaction(STORE, mode);
    const request = ask(transaction.objectStore(STORE));
    transaction.commit();
    await new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = reject;
    });
    return request;
  } catch {
    return undefined;
  }
}
