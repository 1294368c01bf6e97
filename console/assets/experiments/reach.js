import { h, styled } from "../dom.js";
import { percent } from "../format.js";
import { seriesOf } from "./series.js";

/**
 * Whether earlier experiments take some of the readers that its coverage would give it.
 * @param {Api.ReachJson} reach
 */
export function isShort({ behind = [] }) {
  return behind.length > 0;
}

/** @param {Api.ReachJson} reach */
export function whereOf({ channels }) {
  return channels ? ` on ${channels.join(", ")}` : "";
}

/**
 * The readers that a running experiment really gets, for each set of channels where that differs.
 * @param {Api.ExperimentJson} experiment
 */
export function splits({ coverage, reach = [], phases = [] }) {
  const { arms = [], interleaved } = phases.at(-1) ?? {};
  const names = arms.map(({ strategy }) => strategy);
  return reach.map((one) => {
    const { channels, share = 0, armShares = [], behind = [] } = one;
    if (!share && reach.length > 1 && isShort(one)) {
      return h("small", `Gets nobody${whereOf(one)}: it is behind ${behind.join(", ")}.`);
    }
    const parts = armShares.map((share, place) => ({
      name: interleaved ? names.join(" and ") : names[place],
      share: Number(share),
      series: seriesOf(interleaved ? 1 : place),
    }));
    const rest = 1 - Number(share);
    if (rest > 1e-9) parts.push({ name: "Not enrolled", share: rest, series: "rest" });
    return [
      channels
        ? h("small", `On ${channels.join(", ")}`)
        : reach.length > 1 && h("small", "On other channels"),
      h(
        "div.split",
        parts.map(
          ({ share, series }) =>
            share > 0 && styled(h("i", { class: series }), { flex: `${share * 100}` }),
        ),
      ),
      h(
        "div.legend",
        parts.map(({ name, share, series }) =>
          h("span", { class: series }, name, h("b", percent(share))),
        ),
      ),
      isShort(one) &&
        h(
          "small",
          `Gets ${percent(share)}, not ${percent(coverage)}: it is behind ${behind.join(", ")}.`,
        ),
    ];
  });
}
