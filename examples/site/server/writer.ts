// Each change is saved in the site's database, in one transaction with its event for Upthread.

import { randomUUID } from "node:crypto";
import { HTTPException } from "hono/http-exception";
import { Status } from "../generated/upthread/v1/event_pb.js";
import type { Database } from "./database.js";
import type { NewEvent, Outbox } from "./outbox.js";
import type { User } from "./shapes.js";

/** In a long outage, exposures are dropped first, since a ranking can do without them. */
const BACKLOG_FOR_EXPOSURES = 10_000;

/** A user, and the browser that they are acting from. */
export type Actor = User & { visitorId?: string };

export interface Sighting {
  id: string;
  servingId: string;
  commentIds: string[];
}

interface Row {
  authorId: string;
  deletedAt: number | null;
}

/** The changes to one article's comments. */
export class Writer {
  readonly #database: Database;
  readonly #outbox: Outbox;
  readonly #article: string;

  constructor(database: Database, outbox: Outbox, article: string) {
    this.#database = database;
    this.#outbox = outbox;
    this.#article = article;
  }

  post(user: Actor, text: string, parentId?: string, at = Date.now()): string {
    if (parentId) this.#live(parentId);
    const commentId = randomUUID();
    this.#save(
      user,
      "INSERT INTO comments VALUES (?, ?, ?, ?, ?, ?, NULL)",
      [commentId, this.#article, parentId ?? null, user.id, text, at],
      { case: "comment", value: { commentId, parentId, authorId: user.id, text } },
      at,
    );
    return commentId;
  }

  edit(user: Actor, commentId: string, text: string): void {
    this.#own(user, commentId);
    this.#save(user, "UPDATE comments SET text = ? WHERE id = ?", [text, commentId], {
      case: "comment",
      value: { commentId, text },
    });
  }

  delete(user: Actor, commentId: string): void {
    this.#own(user, commentId);
    this.#save(
      user,
      "UPDATE comments SET text = '', deleted_at = ? WHERE id = ?",
      [Date.now(), commentId],
      // Without the actor, Upthread would take it for a moderator's removal.
      { case: "status", value: { commentId, status: Status.DELETED, actorId: user.id } },
    );
  }

  like(user: Actor, commentId: string, liked: boolean, at = Date.now()): void {
    this.#live(commentId);
    this.#save(
      user,
      liked
        ? "INSERT OR IGNORE INTO likes VALUES (?, ?)"
        : "DELETE FROM likes WHERE comment_id = ? AND user_id = ?",
      [commentId, user.id],
      { case: "vote", value: { commentId, userId: user.id, value: liked ? 1 : 0 } },
      at,
    );
  }

  expose(
    user: User | null,
    visitorId: string | undefined,
    { id, servingId, commentIds }: Sighting,
  ): void {
    // Upthread makes a row for any id that an event names, so a browser may name only real ones.
    const known = commentIds.filter((commentId) => this.#find(commentId));
    if (known.length === 0 || this.#outbox.size >= BACKLOG_FOR_EXPOSURES) return;
    this.#outbox.add({
      // The browser's id makes its retries count once. The prefix keeps it apart from other events'.
      id: `seen-${id}`,
      at: Date.now(),
      topicId: this.#article,
      visitorId,
      kind: { case: "exposure", value: { userId: user?.id, servingId, commentIds: known } },
    });
  }

  #save(
    { visitorId }: Actor,
    sql: string,
    values: unknown[],
    kind: NewEvent["kind"],
    at = Date.now(),
  ): void {
    this.#database.transaction(() => {
      this.#database.prepare(sql).run(...values);
      this.#outbox.add({ at, topicId: this.#article, visitorId, kind });
    })();
  }

  #find(id: string): Row | undefined {
    const sql = `SELECT author_id AS authorId, deleted_at AS deletedAt FROM comments
                 WHERE id = ? AND article_id = ?`;
    return this.#database.prepare(sql).get(id, this.#article) as Row | undefined;
  }

  #live(id: string): Row {
    const row = this.#find(id);
    if (row?.deletedAt !== null) throw new HTTPException(404, { message: "That comment is gone." });
    return row;
  }

  #own(user: User, id: string): void {
    if (this.#live(id).authorId !== user.id) {
      throw new HTTPException(403, { message: "That comment is not yours." });
    }
  }
}
