import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, request } from "node:http";

/** @type {Record<string, string>} The admin role serves all other paths. */
const ROLE_OF_SERVICE = {
  BoardAdminService: "boards",
  BoardService: "boards",
  LedgerService: "boards",
  ModerationService: "rescore",
  RerankService: "rerank",
  RescoreService: "rescore",
  ResortService: "resort",
};

/** @param {string} name */
function setting(name) {
  return process.env[name] ?? assert.fail(`${name} is not set. Use console/run BINARY.`);
}

/**
 * Runs a statement on the tests' PostgreSQL.
 * @param {string} database
 * @param {string} statement
 */
export function psql(database, statement) {
  const url = `${setting("UPTHREAD_TEST_POSTGRES_URL")}/${database}`;
  return execFileSync("psql", ["-XAtq", "-c", statement, url], { encoding: "utf8" }).trim();
}

/** Makes an empty database. The flags point a server at it, and at the tests' Redis. */
export function newStores() {
  const database = `console_${randomUUID().replaceAll("-", "")}`;
  psql("postgres", `CREATE DATABASE ${database}`);
  const url = `${setting("UPTHREAD_TEST_POSTGRES_URL")}/${database}`;
  const flags = ["--database-url", url, "--redis-url", setting("UPTHREAD_TEST_REDIS_URL")];
  return { database, flags };
}

/**
 * Starts a reverse proxy that gives one address to a process for each role.
 * @param {Record<string, string>} urls By role.
 */
export async function startProxy(urls) {
  const proxy = createServer((incoming, outgoing) => {
    const { url = "/", method, headers } = incoming;
    const service = /^\/upthread\.v1\.(\w+)/.exec(url)?.[1] ?? "";
    const onward = request(urls[ROLE_OF_SERVICE[service] ?? "admin"] + url, { method, headers });
    onward.on("response", (answer) => {
      answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.headers));
    });
    onward.on("error", () => outgoing.destroy());
    incoming.pipe(onward);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (proxy.address());
  return { url: `http://127.0.0.1:${port}`, stop: () => proxy.close().closeAllConnections() };
}
