import { h } from "../dom.js";
import { duration, plural } from "../format.js";
import { faultLinks } from "../formulas/faults.js";
import { notice } from "../ui/notice.js";

const LATE_SECONDS = 60;

/** @type {Record<string, string>} What stops when no process has the role. */
const WITHOUT = {
  rescore: "No event is saved, and bans and erasures wait.",
  resort: "Topics are not rebuilt, and that queue only grows.",
  rerank: "No page of comments is served.",
  boards: "Hot lists and leaderboards are neither served nor kept, and that queue only grows.",
};

/** @param {Api.QueueJson} queue */
export function isLate({ lagSeconds = 0 }) {
  return Number(lagSeconds) > LATE_SECONDS;
}

/**
 * A notice for each thing that is wrong, or one that says what was found to be right.
 * @param {Api.GetHealthResponseJson} health
 */
export function verdict(health) {
  const problems = [...ofStores(health), ...ofWork(health), ofPolicy(health)].filter(Boolean);
  if (problems.length) return problems;
  // The first heartbeats tell whether writes work, and which roles run.
  if (!health.processes) return notice("info", "Checking", "Waiting to hear from each process.");
  const checked = "The stores work, every role has a process, and no job is failing or late.";
  return notice("good", "Healthy", checked);
}

/** @param {Api.GetHealthResponseJson} health */
function ofStores({ storeUp, indexUp, writeFault }) {
  const outage =
    "Writes fail. Only pages that are still in memory are served, and may be out of date.";
  if (!storeUp) {
    const what = indexUp ? "The database is" : "The database and the index are";
    return [notice("bad", `${what} out of reach`, outage)];
  }
  return [
    writeFault &&
      notice(
        "bad",
        "The database does not take writes",
        "Pages are served, but new comments, votes and decisions fail.",
        h("pre", writeFault),
      ),
    !indexUp &&
      notice("warn", "The index is out of reach", "Pages are built from the database instead."),
  ];
}

/** @param {Api.GetHealthResponseJson} health */
function ofWork({ missingRoles = [], queues = [] }) {
  /** @param {Api.QueueJson} queue */
  function ofQueue(queue) {
    const { name, role = "", failing, lagSeconds } = queue;
    if (failing) {
      const title = `${plural(failing, "job is", "jobs are")} failing in ${name}`;
      return notice("bad", title, `Each is tried again. The log of the ${role} role says why.`);
    }
    const advice = `The oldest job has waited ${duration(lagSeconds)} for the ${role} role.`;
    return (
      isLate(queue) && !missingRoles.includes(role) && notice("warn", `${name} is late`, advice)
    );
  }
  return [
    ...missingRoles.map((role) => notice("bad", `No process runs the ${role} role`, WITHOUT[role])),
    ...queues.map(ofQueue),
  ];
}

/** @param {Api.GetHealthResponseJson} health */
function ofPolicy({ policyRejection, policyRevision }) {
  const title = `The policy folder is refused, so revision ${policyRevision} stays in force`;
  return policyRejection && notice("bad", title, h("pre", faultLinks(policyRejection)));
}
