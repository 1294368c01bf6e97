// The site's HTTP routes.

import { randomUUID } from "node:crypto";
import { fileURLToPath } from "node:url";
import { Code, ConnectError } from "@connectrpc/connect";
import { serveStatic } from "@hono/node-server/serve-static";
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { csrf } from "hono/csrf";
import { HTTPException } from "hono/http-exception";
import { secureHeaders } from "hono/secure-headers";
import { ZodError, type ZodType } from "zod";
import type { Accounts } from "./accounts.js";
import type { Outbox } from "./outbox.js";
import type { Reader } from "./reader.js";
import * as requests from "./requests.js";
import type { Written } from "./shapes.js";
import type { Actor, Writer } from "./writer.js";

const PUBLIC = fileURLToPath(new URL("../../public", import.meta.url));
const COOKIE = { httpOnly: true, sameSite: "Lax" } as const;

/** Room for the longest page token. */
const MAX_BODY_BYTES = 300_000;

/** How long a write's answer waits for the outbox. */
const DELIVERY_PATIENCE_MS = 5000;

/** Pages are at most a second behind, so only someone who has just written needs fresh ones. */
const FRESH_SECONDS = 5;

const VISITOR_SECONDS = 365 * 24 * 3600;

export interface Parts {
  accounts: Accounts;
  outbox: Outbox;
  reader: Reader;
  writer: Writer;
}

export function createApp({ accounts, outbox, reader, writer }: Parts): Hono {
  const userOf = (c: Context) => accounts.userOf(getCookie(c, "session") ?? "");

  function member(c: Context): Actor {
    const user = userOf(c);
    if (!user) throw new HTTPException(401, { message: "Choose a name first." });
    return { ...user, visitorId: visitorOf(c) };
  }

  /** Answers with the comment as it now is. The change is saved, so nothing here may fail the call. */
  async function written(c: Context, id: string): Promise<Response> {
    const delivered = await outbox.delivered(DELIVERY_PATIENCE_MS);
    const comment = delivered ? await reader.comment(member(c), id).catch(() => {}) : undefined;
    setCookie(c, "wrote", "1", { ...COOKIE, maxAge: FRESH_SECONDS });
    const answer: Written = { delivered: comment !== undefined, comment: comment ?? null };
    return c.json(answer, answer.delivered ? 200 : 202);
  }

  const app = new Hono();
  app.use(secureHeaders({ contentSecurityPolicy: { defaultSrc: ["'self'"] } }));
  app.use("/api/*", csrf(), bodyLimit({ maxSize: MAX_BODY_BYTES }), async (c, next) => {
    c.header("cache-control", "no-store");
    await next();
  });

  app.get("/api/session", (c) => c.json(userOf(c)));
  app.post("/api/session", async (c) => {
    const user = accounts.signUp((await body(c, requests.signIn)).name);
    setCookie(c, "session", accounts.startSession(user), COOKIE);
    return c.json(user);
  });
  app.delete("/api/session", (c) => {
    accounts.endSession(deleteCookie(c, "session") ?? "");
    return c.json(null);
  });

  // A POST, because deep in a long list a page token outgrows a URL.
  app.post("/api/page", async (c) => {
    const query = await body(c, requests.page);
    const visitorId = visitorOf(c) ?? randomUUID();
    setCookie(c, "visitor", visitorId, { ...COOKIE, maxAge: VISITOR_SECONDS });
    const fresh = getCookie(c, "wrote") !== undefined;
    return c.json(await reader.page(userOf(c), visitorId, query, fresh));
  });

  app.post("/api/comments", async (c) => {
    const { text, parentId } = await body(c, requests.post);
    return written(c, writer.post(member(c), text, parentId || undefined));
  });
  app.put("/api/comments/:id", async (c) => {
    writer.edit(member(c), c.req.param("id"), (await body(c, requests.edit)).text);
    return written(c, c.req.param("id"));
  });
  app.delete("/api/comments/:id", (c) => {
    writer.delete(member(c), c.req.param("id"));
    return written(c, c.req.param("id"));
  });
  app.put("/api/comments/:id/like", async (c) => {
    writer.like(member(c), c.req.param("id"), (await body(c, requests.like)).liked);
    return written(c, c.req.param("id"));
  });
  app.post("/api/seen", async (c) => {
    writer.expose(userOf(c), visitorOf(c), await body(c, requests.sighting));
    return c.json(null, 202);
  });

  app.get("*", serveStatic({ root: PUBLIC }));
  app.onError(refuse);
  return app;
}

/** The browser's id, by which experiments know a reader whether signed in or not. */
function visitorOf(c: Context): string | undefined {
  // Upthread would reject a whole event for a cookie that is too long.
  return getCookie(c, "visitor")?.match(/^[\w-]{36}$/)?.[0];
}

async function body<T>(c: Context, shape: ZodType<T>): Promise<T> {
  return shape.parse(await c.req.json().catch(() => undefined));
}

function refuse(error: Error, c: Context): Response {
  if (error instanceof HTTPException) {
    return c.json({ message: error.message || "That request was refused." }, error.status);
  }
  if (error instanceof ZodError) return c.json({ message: error.issues[0]?.message }, 400);
  if (error instanceof ConnectError && error.code === Code.InvalidArgument) {
    return c.json({ message: "That link is not valid." }, 400);
  }
  console.error(
    `${c.req.method} ${c.req.path}:`,
    error instanceof ConnectError ? error.message : error,
  );
  return c.json({ message: "Comments are out of reach. Try again in a moment." }, 503);
}
