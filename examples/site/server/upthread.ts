// Clients for Upthread. Only the server holds the key, since the API trusts the user ids it is given.

import { type Client, createClient, type Interceptor } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-node";
import { RerankService } from "../generated/upthread/v1/rerank_pb.js";
import { RescoreService } from "../generated/upthread/v1/rescore_pb.js";

export type Rerank = Client<typeof RerankService>;
export type Rescore = Client<typeof RescoreService>;

export function connect(baseUrl: string, key?: string): { rerank: Rerank; rescore: Rescore } {
  const authorise: Interceptor = (next) => (request) => {
    if (key) request.header.set("authorization", `Bearer ${key}`);
    return next(request);
  };
  const transport = createConnectTransport({
    baseUrl,
    httpVersion: "1.1",
    defaultTimeoutMs: 10_000,
    interceptors: [authorise],
  });
  return {
    rerank: createClient(RerankService, transport),
    rescore: createClient(RescoreService, transport),
  };
}
