// Calls a running server with @connectrpc/connect-node, in each protocol that it speaks.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Code, ConnectError, createClient, type Transport } from "@connectrpc/connect";
import {
  compressionGzip,
  createConnectTransport,
  createGrpcTransport,
  createGrpcWebTransport,
} from "@connectrpc/connect-node";
import { RerankService } from "./generated/upthread/v1/rerank_pb.js";
import { RescoreService } from "./generated/upthread/v1/rescore_pb.js";

const baseUrl = process.env.UPTHREAD_SERVER ?? "http://127.0.0.1:7700";
const headers = { authorization: `Bearer ${process.env.UPTHREAD_KEY}` };

const transports: Record<string, (options: { baseUrl: string }) => Transport> = {
  "Connect over HTTP/1.1": (options) => createConnectTransport({ ...options, httpVersion: "1.1" }),
  "Connect over HTTP/2": (options) => createConnectTransport({ ...options, httpVersion: "2" }),
  "Connect in JSON": (options) =>
    createConnectTransport({ ...options, httpVersion: "1.1", useBinaryFormat: false }),
  gRPC: createGrpcTransport,
  "gRPC-Web": (options) => createGrpcWebTransport({ ...options, httpVersion: "1.1" }),
};
const settings = { "on its defaults": {}, "with gzip": { sendCompression: compressionGzip } };

async function refusal(call: Promise<unknown>): Promise<[Code, string[]]> {
  const error = ConnectError.from(
    await call.then(
      () => assert.fail("answered"),
      (cause) => cause,
    ),
  );
  return [error.code, error.details.map((detail) => ("type" in detail ? detail.type : ""))];
}

for (const [protocol, createTransport] of Object.entries(transports)) {
  for (const [setting, options] of Object.entries(settings)) {
    test(`${protocol}, ${setting}`, async ({ name: topicId }) => {
      const transport = createTransport({ baseUrl, ...options });
      const rescore = createClient(RescoreService, transport);
      const rerank = createClient(RerankService, transport);

      // Long enough to be compressed in both directions.
      const text = "Rest the dough. 让面团醒一醒。".repeat(200);
      const kind = { case: "comment", value: { commentId: "c1", text } } as const;
      const { accepted } = await rescore.publish({ events: [{ topicId, kind }] }, { headers });
      assert.equal(accepted, 1);
      const asked = { topicId, includeText: true };
      const page = await rerank.listComments({ ...asked, fresh: true }, { headers });
      const found = await rerank.getComments({ ...asked, commentIds: ["c1"] }, { headers });
      assert.deepEqual([page.comments[0]?.text, found.comments[0]?.text], [text, text]);

      assert.deepEqual(await refusal(rerank.listComments({}, { headers })), [
        Code.InvalidArgument,
        ["google.rpc.BadRequest"],
      ]);
      assert.deepEqual(await refusal(rerank.listComments(asked)), [
        Code.Unauthenticated,
        ["google.rpc.ErrorInfo"],
      ]);
    });
  }
}
