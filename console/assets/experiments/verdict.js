import { notice } from "../ui/notice.js";

/** @param {Api.GetReportResponseJson} report */
export function verdict({ verdict = {}, arms }) {
  const { kind, winner = 0, summary, warning } = verdict;
  if (kind === "KIND_BROKEN_SPLIT") {
    const advice = "Once that is fixed, change the experiment's seed to start a clean phase.";
    return headline(notice("bad", "Don't trust these results", summary, advice), "loud");
  }
  if (kind !== "KIND_WINNER") {
    const title = kind === "KIND_TOO_FEW_READERS" ? "Too few readers" : "No winner";
    return headline(notice("plain", title, summary));
  }
  const title = `Winner: ${arms?.[winner]?.strategy}${winner ? "" : ", the control"}`;
  return headline(
    warning
      ? notice("warn", `${title}, but it harms a guardrail`, summary, warning)
      : notice("good", title, summary),
  );
}

/**
 * @param {HTMLElement} element
 * @param {...string} classes
 */
function headline(element, ...classes) {
  element.classList.add("verdict", ...classes);
  return element;
}
