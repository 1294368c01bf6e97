// The real Upthread and the real site, each on storage of its own, with a link that a test can break.

import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import Sqlite from "libsql";

const BINARY = process.env.UPTHREAD ?? assert.fail("UPTHREAD is not set. Use examples/run BINARY.");
const SITE = fileURLToPath(new URL("../server/main.js", import.meta.url));
const KEY = "secret-of-the-write-key";
const ADMIN_KEY = "secret-of-the-admin-key";

export const ARTICLE = "first-loaf";

export class Servers {
  url = "";
  log = "";
  /** Between the site and Upthread. With "answers lost", calls take effect and seem to fail. */
  link: "up" | "down" | "answers lost" = "up";
  lostAnswers = 0;
  #upthreadUrl = "";
  #site?: ChildProcess;
  readonly #children: ChildProcess[] = [];
  readonly #scratch = mkdtempSync(join(tmpdir(), "upthread-site-"));

  readonly #proxy = createServer((asked, answer) => {
    if (this.link === "down") return void asked.destroy();
    const isLost = this.link === "answers lost";
    const { method, headers } = asked;
    const onward = request(this.#upthreadUrl + asked.url, { method, headers }, (answered) => {
      if (!isLost)
        return answered.pipe(answer.writeHead(answered.statusCode ?? 502, answered.headers));
      this.lostAnswers++;
      answered.resume();
      answer.destroy();
    });
    asked.pipe(onward).on("error", () => answer.destroy());
  });

  async start(): Promise<void> {
    const path = (name: string) => join(this.#scratch, name);
    execFileSync(BINARY, ["init", path("policy")]);
    writeFileSync(path("policy/strategies/seen.toml"), 'score = "impressions"');
    writeFileSync(
      path("keys"),
      `[[keys]]\nname = "site"\nscope = "write"\nsecret = "${KEY}"
       [[keys]]\nname = "tests"\nscope = "admin"\nsecret = "${ADMIN_KEY}"`,
    );
    [, this.#upthreadUrl] = await this.#spawn(BINARY, ["serve"], {
      UPTHREAD_LISTEN: "127.0.0.1:0",
      UPTHREAD_DATA: path("data"),
      UPTHREAD_FORMULAS: path("policy"),
      UPTHREAD_KEYS: path("keys"),
    });
    // Closing an idle connection could race with the next call on it.
    this.#proxy.keepAliveTimeout = 0;
    await once(this.#proxy.listen(0, "127.0.0.1"), "listening");
    await this.restartSite();
  }

  /** After a `kill -9`, if it was running. */
  async restartSite(): Promise<void> {
    await kill(this.#site);
    [this.#site, this.url] = await this.#spawn(process.execPath, [SITE], {
      UPTHREAD_SERVER: `http://127.0.0.1:${(this.#proxy.address() as AddressInfo).port}`,
      UPTHREAD_KEY: KEY,
      SITE_DATABASE: join(this.#scratch, "site.db"),
      SITE_PORT: "0",
    });
  }

  async stop(): Promise<void> {
    await Promise.all(this.#children.map(kill));
    this.#proxy.close().closeAllConnections();
    rmSync(this.#scratch, { recursive: true, force: true });
  }

  /** The first column of each row of a query of the site's database. */
  sql(query: string, ...values: unknown[]): unknown[] {
    const database = new Sqlite(join(this.#scratch, "site.db"));
    try {
      database.exec("PRAGMA busy_timeout = 10000");
      return database
        .prepare(query)
        .pluck()
        .all(...values);
    } finally {
      database.close();
    }
  }

  /** Calls Upthread itself, as a moderator's tool would. */
  async call(method: string, body: object) {
    const response = await fetch(`${this.#upthreadUrl}/upthread.v1.${method}`, {
      method: "POST",
      headers: { "content-type": "application/json", authorization: `Bearer ${ADMIN_KEY}` },
      body: JSON.stringify(body),
    });
    const answer = await response.json();
    assert.ok(response.ok && !answer.rejections, JSON.stringify(answer));
    return answer;
  }

  /** The top-level comments, as Upthread ranks them. */
  async ranked(
    strategy: string,
  ): Promise<{ commentId: string; text?: string; likes?: number; score?: number }[]> {
    const asked = { topicId: ARTICLE, strategy, pageSize: 200, includeText: true, fresh: true };
    return (await this.call("RerankService/ListComments", asked)).comments;
  }

  async #spawn(command: string, args: string[], env: Record<string, string>) {
    const child = spawn(command, args, { env });
    this.#children.push(child);
    child.stderr.on("data", (text) => {
      this.log += text;
    });
    for await (const line of createInterface(child.stdout)) {
      const url = /^Listening on (\S+)/.exec(line)?.[1];
      if (url) return [child, url] as const;
    }
    assert.fail(`${command} ended before it listened.\n${this.log}`);
  }
}

async function kill(child?: ChildProcess): Promise<void> {
  if (child?.kill("SIGKILL")) await once(child, "exit");
}
