// Gives the generated types one global name, `Api`, and derives each call's JSON from its service.
import type { MessageJsonType } from "@bufbuild/protobuf";
import type { GenServiceMethods } from "@bufbuild/protobuf/codegenv2";
import type * as All from "./calls.js";

export * from "../generated/upthread/v1/account_pb.js";
export * from "../generated/upthread/v1/admin_pb.js";
export * from "../generated/upthread/v1/badge_pb.js";
export * from "../generated/upthread/v1/board_pb.js";
export * from "../generated/upthread/v1/decision_pb.js";
export * from "../generated/upthread/v1/event_pb.js";
export * from "../generated/upthread/v1/experiment_pb.js";
export * from "../generated/upthread/v1/ledger_pb.js";
export * from "../generated/upthread/v1/moderation_pb.js";
export * from "../generated/upthread/v1/policy_pb.js";
export * from "../generated/upthread/v1/rerank_pb.js";
export * from "../generated/upthread/v1/rescore_pb.js";
export as namespace Api;

type Service = Extract<keyof typeof All, `${string}Service`>;
type Methods<S extends Service> = (typeof All)[S]["method"];
type Call = {
  [S in Service]: {
    [M in keyof Methods<S> & string]: [`${S}/${Capitalize<M>}`, Methods<S>[M]];
  }[keyof Methods<S> & string];
}[Service];
type Json<Method> = Method extends GenServiceMethods[string]
  ? [MessageJsonType<Method["input"]>, MessageJsonType<Method["output"]>]
  : never;

/** The request and the answer of each call, by a name such as `RerankService/ListComments`. */
export type Calls = { [C in Call as C[0]]: Json<C[1]> };

/** JSON has no number for these three, so they arrive as text. */
export type Double = number | "NaN" | "Infinity" | "-Infinity";

/** The fields of a comment, as any of the calls that return one shows it. */
export type Comment = All.RankedCommentJson & All.FoundCommentJson & All.PreviewEntryJson;

/** What picks out one reader's list. */
export type List = Pick<
  All.ListCommentsRequestJson,
  "topicId" | "viewerId" | "visitorId" | "strategy"
>;
