import { ApiError, messageOf, needsKey } from "./error.js";
import { askForKey, currentKey } from "./key.js";

const TIMEOUT_MS = 30_000;

/** @type {Record<string, string>} */
const ROLES = {
  BoardAdminService: "boards",
  BoardService: "boards",
  LedgerService: "boards",
  ModerationService: "rescore",
  RerankService: "rerank",
  RescoreService: "rescore",
};

/**
 * Calls the JSON API, and asks for a key for as long as the server wants a better one.
 * @template {keyof Api.Calls} Name
 * @param {Name} name
 * @param {Api.Calls[Name][0]} request
 * @param {AbortSignal} [signal]
 * @returns {Promise<Api.Calls[Name][1]>}
 */
export async function call(name, request, signal) {
  for (;;) {
    const key = currentKey();
    try {
      return await send(name, request, key, signal);
    } catch (error) {
      signal?.throwIfAborted();
      if (!needsKey(error)) throw error;
      // Another call may have got a new key while this one was under way.
      if (key === currentKey() && !(await askForKey(key && messageOf(error)))) throw error;
    }
  }
}

/**
 * @param {string} name
 * @param {object} request
 * @param {string} key
 * @param {AbortSignal} [signal]
 */
async function send(name, request, key, signal) {
  const response = await fetch(`upthread.v1.${name}`, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      "connect-timeout-ms": String(TIMEOUT_MS),
      ...(key && { authorization: `Bearer ${key}` }),
    },
    body: JSON.stringify(request),
    // A server that hangs doesn't keep to the deadline that it was given.
    signal: AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS + 2000), ...(signal ? [signal] : [])]),
  }).catch(() => {
    throw new ApiError("unavailable", "The server can't be reached.");
  });
  const body = await response.json().catch(() => undefined);
  if (response.ok && body) return body;
  if (body?.code === "unimplemented") {
    const role = ROLES[name.slice(0, name.indexOf("/"))] ?? "admin";
    const needs =
      role === "boards"
        ? "Only this page needs it: add it to --roles."
        : "The console needs the admin, rerank and rescore roles on its port.";
    throw new ApiError(body.code, `This server doesn't run the ${role} role. ${needs}`);
  }
  // A proxy in between may answer with a page of its own.
  const fallback = `The server gave an unreadable answer (HTTP ${response.status}).`;
  throw new ApiError(body?.code ?? "unknown", body?.message ?? fallback);
}
