// Starts the site. The variables that it reads are listed in examples/README.md.

import { existsSync } from "node:fs";
import { serve } from "@hono/node-server";
import { Accounts } from "./accounts.js";
import { createApp } from "./app.js";
import { openDatabase } from "./database.js";
import { Outbox } from "./outbox.js";
import { Reader } from "./reader.js";
import { addSample } from "./sample.js";
import { connect } from "./upthread.js";
import { Writer } from "./writer.js";

/** The site's one article. Its id is the topic's id in Upthread. */
const ARTICLE = "first-loaf";

const {
  UPTHREAD_SERVER = "http://127.0.0.1:7700",
  UPTHREAD_KEY,
  SITE_DATABASE = "site.db",
  SITE_PORT = "8080",
} = process.env;

const isFirstRun = !existsSync(SITE_DATABASE);
const database = openDatabase(SITE_DATABASE);
const { rerank, rescore } = connect(UPTHREAD_SERVER, UPTHREAD_KEY);
const outbox = new Outbox(database, rescore);
const accounts = new Accounts(database, outbox);
const reader = new Reader(rerank, accounts, ARTICLE);
const writer = new Writer(database, outbox, ARTICLE);

if (isFirstRun) addSample(accounts, writer);
void outbox.relay();
await outbox.delivered(10_000);

const app = createApp({ accounts, outbox, reader, writer });
serve({ fetch: app.fetch, hostname: "127.0.0.1", port: Number(SITE_PORT) }, ({ port }) => {
  console.log(`Listening on http://127.0.0.1:${port}`);
});
