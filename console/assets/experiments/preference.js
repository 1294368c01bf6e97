import { count, plural } from "../format.js";
import { tiles } from "../ui/controls.js";
import { shareText } from "./finding.js";
import { historyCard } from "./history.js";
import { point } from "./scale.js";
import { seriesOf } from "./series.js";

/**
 * The results of an experiment in which each reader sees both arms' picks in one list.
 * @param {Api.GetReportResponseJson} report
 * @param {import("./plot.js").Place} place
 */
export function preferenceResults(report, place) {
  const { arms = [], preference = {}, history = [], metric = "", verdict = {} } = report;
  const [control = "", challenger = ""] = arms.map(({ strategy }) => strategy);
  /** @param {Api.SnapshotJson | Api.GetReportResponseJson} state */
  const isJudged = ({ arms, preference = {} }) =>
    anyPrefer(preference) && arms?.[1]?.metrics?.[metric]?.finding;
  const points = history.filter(isJudged).map(({ time = "", preference = {} }) => {
    return point(time, preference.share, preference.shareLow, preference.shareHigh);
  });
  const series = [{ name: challenger, colour: seriesOf(1), points }];
  const title = `Share of readers who prefer ${challenger}`;
  const readers = `of ${plural(arms[0]?.users, "reader")}`;

  // The verdict gives the winner's share, so the same figure stands here.
  const controlWins = verdict.kind === "KIND_WINNER" && !verdict.winner;
  const { forControl, forChallenger, share = 0, shareLow = 0, shareHigh = 0 } = preference;
  const shares = controlWins
    ? [share, shareHigh, shareLow].map((value) => 1 - Number(value))
    : [share, shareLow, shareHigh];
  const [value, low, high] = shares.map((value) => shareText(value));
  return [
    tiles([
      [`Prefer ${control}`, count(forControl), readers],
      [`Prefer ${challenger}`, count(forChallenger), readers],
      [
        `Share for ${controlWins ? control : challenger}`,
        anyPrefer(preference) ? value : "–",
        isJudged(report) && `${low} to ${high}`,
      ],
    ]),
    historyCard(
      report,
      { title, series, level: 0.5, levelName: "no preference", format: shareText, place },
      "A share needs enough readers, and one who has liked more of one side's picks.",
    ),
  ];
}

/** @param {Api.PreferenceJson} preference */
function anyPrefer({ forControl = 0, forChallenger = 0 }) {
  return forControl + forChallenger > 0;
}
