import { call } from "../api.js";

/** @import { Draft } from "./drafts.js" */

// The server takes 16 MiB in a request.
const MOST_BYTES = 16_000_000;

/**
 * The folder as it stands. Of its large files, only the `wanted` are read.
 * @param {string[]} wanted
 * @param {AbortSignal} [signal]
 */
export async function readFolder(wanted, signal) {
  const policy = await call("PolicyService/GetPolicy", {}, signal);
  const { files = [], omittedPaths = [], etag = "" } = policy;
  /** @type {Map<string, string | null>} */
  const texts = new Map(files.map(({ path = "", text = "" }) => [path, text]));
  const paths = [...texts.keys(), ...omittedPaths];
  for (const path of omittedPaths.filter((path) => wanted.includes(path))) {
    texts.set(path, await readFile(path, signal));
  }
  return { etag, paths, texts };
}

/**
 * @param {string} path
 * @param {AbortSignal} [signal]
 */
export async function readFile(path, signal) {
  return textOf((await call("PolicyService/GetPolicyFile", { path }, signal)).file);
}

/**
 * A draft's text with the changes that others have saved since it began. Where they conflict, the
 * draft's lines are kept.
 * @param {Draft} draft
 * @param {string | null} saved The file's text now.
 * @param {AbortSignal} [signal]
 * @returns {Promise<{ text: string | null, conflicts: number[] }>} Line 0 is the whole file.
 */
export async function merge({ path, base, text }, saved, signal) {
  if (saved === base || saved === text) return { text, conflicts: [] };
  const request = { edit: asFile({ path, text }), base: asFile({ path, text: base }) };
  if (new Blob([JSON.stringify(request)]).size > MOST_BYTES) return { text, conflicts: [0] };
  const answer = await call("PolicyService/MergePolicyFile", request, signal);
  return { text: textOf(answer.merged), conflicts: answer.conflictLines ?? [] };
}

/**
 * @param {{ path: string, text: string | null }} file
 * @returns {Api.PolicyFileJson}
 */
export function asFile({ path, text }) {
  return text === null ? { path, deleted: true } : { path, text };
}

/** @param {Api.PolicyFileJson} [file] */
export function textOf(file) {
  return !file || file.deleted ? null : (file.text ?? "");
}
