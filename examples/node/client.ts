// Posts three comments, walks their pages, and reports what the reader saw.

import { randomUUID } from "node:crypto";
import type { MessageInitShape } from "@bufbuild/protobuf";
import { createClient } from "@connectrpc/connect";
import { createGrpcTransport } from "@connectrpc/connect-node";
import type { EventSchema } from "./generated/upthread/v1/event_pb.js";
import { RerankService } from "./generated/upthread/v1/rerank_pb.js";
import { RescoreService } from "./generated/upthread/v1/rescore_pb.js";

type Kind = MessageInitShape<typeof EventSchema>["kind"];

const topicId = "node-example";
const reader = "dee";

const key = process.env.UPTHREAD_KEY;
const options = key ? { headers: { authorization: `Bearer ${key}` } } : {};
const transport = createGrpcTransport({
  baseUrl: process.env.UPTHREAD_SERVER ?? "http://127.0.0.1:7700",
  defaultTimeoutMs: 10_000,
});
const rescore = createClient(RescoreService, transport);
const rerank = createClient(RerankService, transport);

async function publish(...kinds: Kind[]): Promise<number> {
  // With an id, the same request is safe to send again after an error.
  const events = kinds.map((kind) => ({ id: randomUUID(), topicId, kind }));
  const { accepted, rejections } = await rescore.publish({ events }, options);
  if (rejections[0]) {
    throw new Error(rejections[0].message);
  }
  return accepted;
}

function comment(commentId: string, authorId: string, text: string): Kind {
  return { case: "comment", value: { commentId, authorId, text } };
}

const accepted = await publish(
  comment("c1", "ann", "Use a hotter oven."),
  comment("c2", "bo", "Rest the dough."),
  comment("c3", "cy", "Try rye flour."),
  { case: "vote", value: { commentId: "c2", userId: "eli", value: 1 } },
  { case: "vote", value: { commentId: "c3", userId: "eli", value: -1 } },
);
console.log(`published ${accepted} events`);

let pageToken = "";
do {
  const page = await rerank.listComments(
    { topicId, viewerId: reader, pageSize: 2, pageToken, includeText: true, fresh: true },
    options,
  );
  for (const listed of page.comments) {
    console.log(`${listed.commentId} +${listed.likes} ${listed.text}`);
  }

  // A real site names only the comments that came on screen.
  const commentIds = page.comments.map((listed) => listed.commentId);
  await publish({
    case: "exposure",
    value: { userId: reader, commentIds, servingId: page.servingId },
  });
  console.log("saw", ...commentIds);

  pageToken = page.nextPageToken;
} while (pageToken);
