// Reads comments from Upthread, which knows their order and what this reader may see.

import { timestampMs } from "@bufbuild/protobuf/wkt";
import type { RankedComment } from "../generated/upthread/v1/rerank_pb.js";
import type { Accounts } from "./accounts.js";
import type { Comment, Page, User } from "./shapes.js";
import type { Rerank } from "./upthread.js";

const PAGE_SIZE = 10;
const REPLY_PREVIEW = 2;

export interface PageQuery {
  /** Empty leaves the order to Upthread's traffic rules, and so to its experiments. */
  sort: string;
  parent: string;
  token: string;
  focus: string;
}

/** The comments of one article. */
export class Reader {
  readonly #rerank: Rerank;
  readonly #accounts: Accounts;
  readonly #article: string;

  constructor(rerank: Rerank, accounts: Accounts, article: string) {
    this.#rerank = rerank;
    this.#accounts = accounts;
    this.#article = article;
  }

  async page(
    user: User | null,
    visitorId: string,
    query: PageQuery,
    fresh: boolean,
  ): Promise<Page> {
    const page = await this.#rerank.listComments({
      topicId: this.#article,
      viewerId: user?.id,
      visitorId,
      strategy: query.sort,
      parentId: query.parent,
      pageToken: query.token,
      focusCommentId: query.focus,
      pageSize: PAGE_SIZE,
      replyPreview: REPLY_PREVIEW,
      replyStrategy: "oldest",
      includeText: true,
      fresh,
    });
    return {
      comments: page.comments.map((comment) => this.#show(user, comment)),
      more: page.nextPageToken,
      servingId: page.servingId,
    };
  }

  async comment(user: User, id: string): Promise<Comment | null> {
    const { comments } = await this.#rerank.getComments({
      topicId: this.#article,
      commentIds: [id],
      viewerId: user.id,
      includeText: true,
    });
    return comments[0] ? this.#show(user, comments[0]) : null;
  }

  #show(user: User | null, comment: RankedComment): Comment {
    return {
      id: comment.commentId,
      author: comment.placeholder ? null : (this.#accounts.nameOf(comment.authorId) ?? "Guest"),
      isMine: comment.authorId === user?.id,
      text: comment.text,
      createdAt: comment.createTime ? timestampMs(comment.createTime) : 0,
      editedAt: comment.editTime ? timestampMs(comment.editTime) : null,
      likes: comment.likes,
      liked: comment.viewerVote === 1,
      pinned: comment.pinned,
      pending: comment.pending,
      replies: comment.replies.map((reply) => this.#show(user, reply)),
      moreReplies: comment.repliesPageToken,
    };
  }
}
