import { h } from "../dom.js";
import { count, percent, plural } from "../format.js";
import { card, tiles } from "../ui/controls.js";
import { empty } from "../ui/notice.js";
import { plot, point } from "./plot.js";
import { seriesOf } from "./traffic.js";

/**
 * The results of an experiment in which each reader sees both arms' picks in one list.
 * @param {Api.GetReportResponseJson} report
 */
export function preferenceResults({ arms = [], preference = {}, history = [] }) {
  const [control = "", challenger = ""] = arms.map(({ strategy }) => strategy);
  const { forControl, forChallenger, share, shareLow, shareHigh } = preference;
  const points = history.flatMap(({ time = "", preference = {} }) => {
    const { share, shareLow, shareHigh } = preference;
    return anyPrefer(preference) ? [point(time, share, shareLow, shareHigh)] : [];
  });
  const series = [{ name: challenger, colour: seriesOf(1), points }];
  const title = `Share of readers who prefer ${challenger}`;
  const readers = `of ${plural(arms[0]?.users, "reader")}`;
  return [
    tiles([
      [`Prefer ${control}`, count(forControl), readers],
      [`Prefer ${challenger}`, count(forChallenger), readers],
      [
        `Share for ${challenger}`,
        anyPrefer(preference) ? percent(share) : "–",
        anyPrefer(preference) && `${percent(shareLow)} to ${percent(shareHigh)}`,
      ],
    ]),
    card(
      title,
      h("span.muted", "The band is a 95% interval, valid however often you look"),
      points.length
        ? plot({ title, series, level: 0.5, levelName: "no preference", format: percent })
        : empty("Nothing to plot yet", "No reader has liked more of one side's picks."),
    ),
  ];
}

/** @param {Api.PreferenceJson} preference */
function anyPrefer({ forControl = 0, forChallenger = 0 }) {
  return forControl + forChallenger > 0;
}
