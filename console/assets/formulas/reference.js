import { call } from "../api.js";

/**
 * @typedef {{ title: string, entries?: Api.ReferenceEntryJson[] }} Group
 * @typedef {Awaited<ReturnType<typeof readReference>>} Reference
 */

/**
 * What a formula can read and call, as the server lists it.
 * @param {AbortSignal} signal
 */
export async function readReference(signal) {
  const lists = await call("PolicyService/GetFormulaReference", {}, signal);
  const functions = { title: "Functions", entries: lists.functions };
  const entries = Object.values(lists).flat();
  return {
    forStrategies: [
      { title: "Factors", entries: lists.factors },
      { title: "Factors for rerank only", entries: lists.rerankFactors },
      functions,
    ],
    forBoards: [
      { title: "Factors for a hot list's score and only_if", entries: lists.hotListFactors },
      { title: "Factors for a rule's points, and for quality", entries: lists.ruleFactors },
      functions,
    ],
    kinds: new Map(
      entries.map(({ name = "", parameters }) => [name, parameters ? "function" : "factor"]),
    ),
  };
}
