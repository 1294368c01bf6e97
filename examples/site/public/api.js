// The calls to the site's own server.

/** @import { Page, User, Written } from "../server/shapes.js" */

const TIMEOUT_MS = 30_000;

/**
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 */
async function call(method, path, body) {
  const response = await fetch(`/api/${path}`, {
    method,
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => null);
  const answer = await response?.json().catch(() => undefined);
  if (response?.ok && answer !== undefined) return answer;
  throw new Error(answer?.message ?? "The site is out of reach. Try again in a moment.");
}

/** @param {string} id */
const comment = (id) => `comments/${encodeURIComponent(id)}`;

/** @type {() => Promise<User | null>} */
export const session = () => call("GET", "session");

/** @type {(name: string) => Promise<User>} */
export const signIn = (name) => call("POST", "session", { name });

/** @type {() => Promise<null>} */
export const signOut = () => call("DELETE", "session");

/** @type {(query: { sort?: string, parent?: string, token?: string, focus?: string }) => Promise<Page>} */
export const page = (query) => call("POST", "page", query);

/** @type {(text: string, parentId?: string) => Promise<Written>} */
export const post = (text, parentId) => call("POST", "comments", { text, parentId });

/** @type {(id: string, text: string) => Promise<Written>} */
export const edit = (id, text) => call("PUT", comment(id), { text });

/** @type {(id: string) => Promise<Written>} */
export const remove = (id) => call("DELETE", comment(id));

/** @type {(id: string, liked: boolean) => Promise<Written>} */
export const like = (id, liked) => call("PUT", `${comment(id)}/like`, { liked });
