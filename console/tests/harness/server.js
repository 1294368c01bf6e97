import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { newStores, psql, startProxy } from "./split.js";

/** @import { ChildProcess } from "node:child_process" */

const BINARY = process.env.UPTHREAD ?? assert.fail("UPTHREAD is not set. Use console/run BINARY.");

/** The secrets of a server that is started with `keys`. */
export const KEYS = {
  admin: "secret-of-the-admin-key",
  moderate: "secret-of-the-moderate-key",
  read: "secret-of-the-read-key",
};

/**
 * @typedef {object} Setup
 * @property {Record<string, string | null>} [files] Laid over the built-in policy. Null deletes.
 * @property {boolean} [folder] False serves with no policy folder.
 * @property {boolean} [keys]
 * @property {string} [roles]
 * @property {boolean} [split] Runs a process for each role, on PostgreSQL and Redis.
 * @property {boolean} [demo] Runs `upthread demo` instead.
 */

/** The real binary, with a store and a policy folder of its own. */
export class Server {
  url = "";
  log = "";
  #scratch = mkdtempSync(join(tmpdir(), "upthread-console-"));
  #policy = join(this.#scratch, "policy");
  #database = "";
  /** @type {Map<string, ChildProcess>} By role, or under "" if one process has them all. */
  #processes = new Map();
  #stopProxy = () => {};

  /** @param {Setup} setup */
  async start(setup) {
    if (setup.demo) {
      this.url = await this.#spawn("", ["demo"]);
    } else if (setup.split) {
      await this.#startSplit(setup);
    } else {
      const data = ["--data", join(this.#scratch, "data")];
      const roles = setup.roles ? ["--roles", setup.roles] : [];
      const flags = [...data, ...roles, ...this.#folderFlags(setup), ...this.#keyFlags(setup)];
      this.url = await this.#spawn("", ["serve", ...flags]);
    }
  }

  /** @param {Setup} setup */
  async #startSplit(setup) {
    const { database, flags } = newStores();
    this.#database = database;
    const command = ["serve", ...flags, ...this.#keyFlags(setup)];
    /** @type {Record<string, string>} */
    const urls = {};
    // The first brings the policy, which the others follow.
    for (const role of ["admin", "rescore", "resort", "rerank", "boards"]) {
      const folder = role === "admin" ? this.#folderFlags(setup) : [];
      urls[role] = await this.#spawn(role, [...command, "--roles", role, ...folder]);
    }
    ({ url: this.url, stop: this.#stopProxy } = await startProxy(urls));
  }

  /**
   * Resolves to the new process's address.
   * @param {string} role
   * @param {string[]} command
   */
  async #spawn(role, command) {
    const child = spawn(BINARY, [...command, "--listen", "127.0.0.1:0"], {
      env: { TMPDIR: this.#scratch },
    });
    this.#processes.set(role, child);
    child.stderr.on("data", (text) => {
      this.log += text;
    });
    for await (const line of createInterface(child.stdout)) {
      const url = /^Listening on (\S+)/.exec(line)?.[1];
      if (url) return url;
    }
    assert.fail(`The server ended before it listened.\n${this.log}`);
  }

  /** @param {Setup} setup */
  #folderFlags({ files = {}, folder = true }) {
    if (!folder) return [];
    execFileSync(BINARY, ["init", this.#policy]);
    for (const [path, text] of Object.entries(files)) {
      if (text === null) rmSync(join(this.#policy, path));
      else this.write(path, text);
    }
    return ["--formulas", this.#policy];
  }

  /** @param {Setup} setup */
  #keyFlags({ keys }) {
    if (!keys) return [];
    const file = join(this.#scratch, "keys.toml");
    const tables = Object.entries(KEYS).map(
      ([scope, secret]) =>
        `[[keys]]\nname = "${scope}-key"\nsecret = "${secret}"\nscope = "${scope}"\n`,
    );
    writeFileSync(file, tables.join(""));
    return ["--keys", file];
  }

  /** @param {string} role Of a server whose roles are split. */
  async kill(role) {
    const child = this.#processes.get(role);
    if (child?.kill("SIGKILL")) await once(child, "exit");
  }

  async stop() {
    this.#stopProxy();
    await Promise.all([...this.#processes.keys()].map((role) => this.kill(role)));
    rmSync(this.#scratch, { recursive: true, force: true });
  }

  /** @param {string} statement For the database of a server whose roles are split. */
  sql(statement) {
    return psql(this.#database, statement);
  }

  /** @param {string} path In the policy folder. */
  read(path) {
    return readFileSync(join(this.#policy, path), "utf8");
  }

  /**
   * @param {string} path In the policy folder.
   * @param {string} text
   */
  write(path, text) {
    writeFileSync(join(this.#policy, path), text);
  }

  /**
   * @param {keyof Api.Calls} name
   * @param {object} request
   */
  async call(name, request) {
    const response = await fetch(`${this.url}/upthread.v1.${name}`, {
      method: "POST",
      headers: { "content-type": "application/json", authorization: `Bearer ${KEYS.admin}` },
      body: JSON.stringify(request),
    });
    const body = await response.json();
    assert.ok(response.ok, `${name}: ${body.message}`);
    return body;
  }

  /** @param {object[]} events */
  async publish(events) {
    const { rejections } = await this.call("RescoreService/Publish", { events });
    assert.equal(rejections, undefined);
  }

  /**
   * The ids on the first page that an anonymous reader is served.
   * @param {string} topicId
   */
  async served(topicId) {
    /** @type {Api.ListCommentsResponseJson} */
    const { comments = [] } = await this.call("RerankService/ListComments", {
      topicId,
      fresh: true,
    });
    return comments.map(({ commentId }) => commentId);
  }

  /**
   * Each member's score on the first page of a board.
   * @param {string} board
   */
  async scores(board, period = "") {
    /** @type {Api.ListEntriesResponseJson} */
    const { entries = [] } = await this.call("BoardService/ListEntries", { board, period });
    return Object.fromEntries(entries.map(({ memberId, score }) => [memberId, score]));
  }
}
