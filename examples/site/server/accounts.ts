// Stands in for a site's real sign-in. Giving a name makes a new account, with no password.

import { randomUUID } from "node:crypto";
import type { Database } from "./database.js";
import type { Outbox } from "./outbox.js";
import type { User } from "./shapes.js";

export class Accounts {
  readonly #database: Database;
  readonly #outbox: Outbox;

  constructor(database: Database, outbox: Outbox) {
    this.#database = database;
    this.#outbox = outbox;
  }

  signUp(name: string, at = Date.now()): User {
    const id = randomUUID();
    this.#database.transaction(() => {
      this.#database.prepare("INSERT INTO users VALUES (?, ?)").run(id, name);
      // Its time tells Upthread the account's age, by which it judges votes.
      this.#outbox.add({ at, kind: { case: "user", value: { userId: id, name } } });
    })();
    return { id, name };
  }

  startSession(user: User): string {
    const token = randomUUID();
    this.#database.prepare("INSERT INTO sessions VALUES (?, ?)").run(token, user.id);
    return token;
  }

  endSession(token: string): void {
    this.#database.prepare("DELETE FROM sessions WHERE token = ?").run(token);
  }

  userOf(token: string): User | null {
    const sql = "SELECT id, name FROM users JOIN sessions ON user_id = id WHERE token = ?";
    return (this.#database.prepare(sql).all(token) as User[])[0] ?? null;
  }

  nameOf(id: string): string | undefined {
    const user = this.#database.prepare("SELECT name FROM users WHERE id = ?").get(id);
    return (user as Pick<User, "name"> | undefined)?.name;
  }
}
