// Delivers events to Upthread at least once, and in order, through outages and crashes.

import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { create, fromJsonString, type MessageInitShape, toJsonString } from "@bufbuild/protobuf";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { EventSchema } from "../generated/upthread/v1/event_pb.js";
import type { Database } from "./database.js";
import type { Rescore } from "./upthread.js";

/** With the longest events that this site makes, a batch is far below Publish's 16 MiB. */
const BATCH_SIZE = 200;
const MOST_WAITING = 100_000;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5000;

export interface NewEvent {
  kind: MessageInitShape<typeof EventSchema>["kind"];
  topicId?: string;
  visitorId?: string;
  /** When it happened, in milliseconds since 1970. */
  at: number;
  id?: string;
}

export class Outbox {
  readonly #database: Database;
  readonly #rescore: Rescore;
  readonly #signals = new EventEmitter<{ added: []; attempted: [] }>().setMaxListeners(0);
  #isFailing = false;

  constructor(database: Database, rescore: Rescore) {
    this.#database = database;
    this.#rescore = rescore;
  }

  /** Call it in the transaction that makes the change, so that both are saved or neither is. */
  add({ kind, topicId, visitorId, at, id = randomUUID() }: NewEvent): void {
    if (this.size >= MOST_WAITING) throw new Error("The outbox is full.");
    // The id and time are fixed here, so an event that is sent twice or late still counts rightly.
    const event = create(EventSchema, { id, time: timestampFromMs(at), topicId, visitorId, kind });
    this.#database
      .prepare("INSERT INTO outbox (event) VALUES (?)")
      .run(toJsonString(EventSchema, event));
    this.#signals.emit("added");
  }

  get size(): number {
    const { first, last } = this.#waiting();
    return last - first + 1;
  }

  /** Waits for the events added so far to be delivered. False if that fails or takes too long. */
  async delivered(patienceMs: number): Promise<boolean> {
    const { last } = this.#waiting();
    const signal = AbortSignal.timeout(patienceMs);
    while (this.size > 0 && this.#waiting().first <= last) {
      if (this.#isFailing || signal.aborted) return false;
      await once(this.#signals, "attempted", { signal }).catch(() => {});
    }
    return true;
  }

  /** Runs for as long as the process does, and starts with what an earlier one left. */
  async relay(): Promise<never> {
    let pause = FIRST_PAUSE_MS;
    for (;;) {
      if (this.size === 0) await once(this.#signals, "added");
      try {
        await this.#sendBatch();
        this.#isFailing = false;
      } catch (error) {
        // Even a refused key is retried: the events are still wanted once it is put right.
        if (!this.#isFailing) console.error(`The outbox will keep trying: ${error}`);
        this.#isFailing = true;
      }
      this.#signals.emit("attempted");
      if (this.#isFailing) await sleep(pause);
      pause = this.#isFailing ? Math.min(2 * pause, LONGEST_PAUSE_MS) : FIRST_PAUSE_MS;
    }
  }

  async #sendBatch(): Promise<void> {
    const database = this.#database;
    const rows = database
      .prepare("SELECT seq, event FROM outbox ORDER BY seq LIMIT ?")
      .all(BATCH_SIZE) as { seq: number; event: string }[];
    const events = rows.map((row) => fromJsonString(EventSchema, row.event));
    const { rejections } = await this.#rescore.publish({ events });

    database.transaction(() => {
      // A rejected event would be rejected again, so it is set aside and holds up nothing.
      for (const { index, message } of rejections) {
        console.error(`Upthread rejected an event: ${message}`);
        database
          .prepare("INSERT INTO rejected_events VALUES (?, ?)")
          .run(rows[index]?.event, message);
      }
      const remove = database.prepare("DELETE FROM outbox WHERE seq = ?");
      for (const { seq } of rows) remove.run(seq);
    })();
  }

  /** The range of the waiting events' numbers. It has no gaps, since they leave in order. */
  #waiting(): { first: number; last: number } {
    const sql = `SELECT coalesce((SELECT min(seq) FROM outbox), 1) AS first,
                        coalesce((SELECT max(seq) FROM outbox), 0) AS last`;
    return this.#database.prepare(sql).get() as { first: number; last: number };
  }
}
