// Tells a site's server which comments really came on screen. It needs no other file.
//
//   const tracker = new Tracker("/api/seen");
//   tracker.watch(element, commentId, page.servingId);
//
// Each POST is JSON: { id, servingId, commentIds }. A retry has the same id.

/** A comment is seen once half of it, or half a screen of it, has been in view for this long. */
const DWELL_MS = 1000;
const SEND_AFTER_MS = 3000;
const SEND_TIMEOUT_MS = 5000;
const MOST_IDS_PER_BATCH = 100;

/** While the server is out of reach, older batches than these are dropped. */
const MOST_BATCHES = 20;

/** Fine steps, because half a screen is a small part of a very tall comment. */
const THRESHOLDS = Array.from({ length: 51 }, (_, percent) => percent / 100);

/**
 * @typedef {{ id: string, servingId: string, commentIds: string[] }} Batch
 * @typedef {{ commentId: string, servingId: string, isInView: boolean, timer?: number }} Watched
 */

export class Tracker {
  #url;
  /** @type {Map<Element, Watched>} */
  #watched = new Map();
  /** @type {Set<string>} */
  #seen = new Set();
  /** Still being filled. @type {Batch[]} */
  #open = [];
  /** Failed, and to be sent again unchanged. @type {Batch[]} */
  #failed = [];
  /** @type {Promise<unknown>} */
  #sending = Promise.resolve();
  /** @type {number | undefined} */
  #sendTimer;
  #observer = new IntersectionObserver((entries) => this.#moved(entries), {
    threshold: THRESHOLDS,
  });

  /** @param {string} url */
  constructor(url) {
    this.#url = url;
    document.addEventListener("visibilitychange", () => {
      for (const [element, watched] of this.#watched) this.#time(element, watched);
      if (document.hidden) this.flush();
    });
    addEventListener("pagehide", () => this.flush());
  }

  /**
   * A comment counts once for each tracker, however often it is drawn.
   * @param {Element} element The comment alone, without its replies.
   * @param {string} commentId
   * @param {string} servingId That of the page which held it.
   */
  watch(element, commentId, servingId) {
    if (this.#seen.has(commentId) || this.#watched.has(element)) return;
    this.#watched.set(element, { commentId, servingId, isInView: false });
    this.#observer.observe(element);
  }

  /** Lets go of the elements that have left the document. Call it after replacing a list. */
  prune() {
    for (const element of this.#watched.keys()) {
      if (!element.isConnected) this.#unwatch(element);
    }
  }

  /**
   * Counts a comment at once, as when the reader likes it.
   * @param {Element} element
   */
  see(element) {
    const watched = this.#watched.get(element);
    this.#unwatch(element);
    if (!watched || this.#seen.has(watched.commentId)) return;
    const { commentId, servingId } = watched;
    this.#seen.add(commentId);
    const batch = this.#open.find(
      (open) => open.servingId === servingId && open.commentIds.length < MOST_IDS_PER_BATCH,
    );
    if (batch) batch.commentIds.push(commentId);
    else this.#open.push({ id: randomId(), servingId, commentIds: [commentId] });
    this.#sendSoon();
  }

  /**
   * Sends what has been seen. Wait for it before a vote, so that the sight arrives first. It never fails.
   * @returns {Promise<unknown>}
   */
  flush() {
    clearTimeout(this.#sendTimer);
    this.#sendTimer = undefined;
    const batches = [...this.#failed.splice(0), ...this.#open.splice(0)];
    const sent = batches.map((batch) => this.#send(batch));
    this.#sending = Promise.all([this.#sending, ...sent]).then(() => {});
    return this.#sending;
  }

  /** @param {IntersectionObserverEntry[]} entries */
  #moved(entries) {
    for (const { target, intersectionRatio, intersectionRect } of entries) {
      const watched = this.#watched.get(target);
      if (!watched) continue;
      watched.isInView = intersectionRatio >= 0.5 || intersectionRect.height >= innerHeight / 2;
      this.#time(target, watched);
    }
  }

  /**
   * @param {Element} element
   * @param {Watched} watched
   */
  #time(element, watched) {
    if (watched.isInView && !document.hidden) {
      watched.timer ??= setTimeout(() => this.see(element), DWELL_MS);
    } else {
      clearTimeout(watched.timer);
      watched.timer = undefined;
    }
  }

  /** @param {Element} element */
  #unwatch(element) {
    clearTimeout(this.#watched.get(element)?.timer);
    this.#watched.delete(element);
    this.#observer.unobserve(element);
  }

  #sendSoon() {
    this.#sendTimer ??= setTimeout(() => this.flush(), SEND_AFTER_MS);
  }

  /** @param {Batch} batch */
  async #send(batch) {
    const response = await fetch(this.#url, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(batch),
      // The request outlives a page that is being closed.
      keepalive: true,
      signal: AbortSignal.timeout(SEND_TIMEOUT_MS),
    }).catch(() => null);
    if (response && response.status < 500) return;
    this.#failed = [...this.#failed, batch].slice(-MOST_BATCHES);
    this.#sendSoon();
  }
}

/** `crypto.randomUUID` is missing on pages that are served without TLS. */
function randomId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
