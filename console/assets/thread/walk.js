import { call } from "../api.js";

// Reranking depends a little on the page size, and explanations count in pages of 20.
export const PAGE_SIZE = 20;

/** One list of comments, read page by page as a reader would. */
export class Walk {
  /** @type {Api.RankedCommentJson[]} */
  comments = [];
  /** @type {Api.ListCommentsResponseJson} */
  firstPage = {};
  ended = false;
  /** @type {Map<string, Walk>} The replies that are on show, by their parent. */
  open = new Map();
  #token = "";

  /**
   * @param {Api.List} list
   * @param {AbortSignal} signal
   */
  constructor(list, signal, parentId = "") {
    this.list = list;
    this.signal = signal;
    this.parentId = parentId;
  }

  /**
   * Reads on until it holds `length` comments, or all of them.
   * @param {number} length
   */
  async reach(length) {
    while (!this.ended && this.comments.length < length) {
      const request = {
        ...this.list,
        parentId: this.parentId,
        pageSize: PAGE_SIZE,
        pageToken: this.#token,
        includeText: true,
        fresh: true,
      };
      const page = await call("RerankService/ListComments", request, this.signal);
      if (!this.#token) this.firstPage = page;
      this.comments.push(...(page.comments ?? []));
      this.#token = page.nextPageToken ?? "";
      this.ended = !this.#token;
    }
  }

  /**
   * Reads again the replies that were open in an earlier reading of the same list.
   * @param {Walk} [earlier]
   * @returns {Promise<void>}
   */
  async reopen(earlier) {
    const listed = [...(earlier?.open ?? [])].filter(([parentId]) =>
      this.comments.some(({ commentId }) => commentId === parentId),
    );
    await Promise.all(
      listed.map(async ([parentId, before]) => {
        const replies = new Walk(this.list, this.signal, parentId);
        await replies.reach(Math.max(before.comments.length, 1));
        await replies.reopen(before);
        this.open.set(parentId, replies);
      }),
    );
  }

  /** @param {number} length */
  hasMoreThan(length) {
    return this.comments.length > length || !this.ended;
  }
}
