// The site's HTTP routes.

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
import type { User, Written } from "./shapes.js";
import type { Writer } from "./writer.js";

const PUBLIC = fileURLToPath(new URL("../../public", import.meta.url));
const COOKIE = { httpOnly: true, sameSite: "Lax" } as const;

/** Room for the longest page token. */
const MAX_BODY_BYTES = 300_000;

/** How long a write's answer waits for the outbox. */
const DELIVERY_PATIENCE_MS = 5000;

/** Pages are at most a second behind, so only someone who has just written needs fresh ones. */
const FRESH_SECONDS = 5;

export interface Parts {
  accounts: Accounts;
  outbox: Outbox;
  reader: Reader;
  writer: Writer;
}

export function createApp({ accounts, outbox, reader, writer }: Parts): Hono {
  const visitor = (c: Context) => accounts.userOf(getCookie(c, "session") ?? "");

  function member(c: Context): User {
    const user = visitor(c);
    if (!user) throw new HTTPException(401, { message: "Choose a name first." });
    return user;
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

  app.get("/api/session", (c) => c.json(visitor(c)));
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
    return c.json(await reader.page(visitor(c), query, getCookie(c, "wrote") !== undefined));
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
    writer.expose(visitor(c), await body(c, requests.sighting));
    return c.json(null, 202);
  });

  app.get("*", serveStatic({ root: PUBLIC }));
  app.onError(refuse);
  return app;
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
