import { fill, h, svg } from "../dom.js";
import { tick } from "../format.js";
import { linear, valueTicks } from "./scale.js";

/** @import { Point } from "./scale.js" */
/** @typedef {{ name: string, colour: string, points: Point[] }} Series */
/** @typedef {{ time?: number }} Place The time that the user has chosen, if not the latest. */

const HEIGHT = 270;
const [TOP, RIGHT, BOTTOM, LEFT] = [10, 10, 26, 56];
const PIXELS_PER_LABEL = 150;

/**
 * Estimates over time, each with its interval as a band. The pointer and the arrow keys choose the
 * time whose figures are written above it.
 * @param {object} options
 * @param {string} options.title
 * @param {Series[]} options.series
 * @param {number} options.level The value that means no difference.
 * @param {string} options.levelName
 * @param {(value: number) => string} options.format
 * @param {{ time: number, label: string }[]} options.marks In the order of their times.
 * @param {Place} options.place Shared with the plot that takes over when the figures are refreshed.
 */
export function plot({ title, series, level, levelName, format, marks, place }) {
  const all = series.map(({ points }) => points);
  const times = [...new Set(all.flat().map(({ time }) => time))].sort((a, b) => a - b);
  const axis = [...times, ...marks.map(({ time }) => time)].sort((a, b) => a - b);
  const span = (axis.at(-1) ?? 0) - (axis[0] ?? 0);
  const ticks = valueTicks(all, level);
  const y = linear(ticks, HEIGHT - BOTTOM, TOP);
  const last = times.length - 1;
  const readout = h("div.legend", { "aria-live": "polite" });
  const cursor = svg("g.cursor");
  const frame = h("div.frame", {
    tabindex: 0,
    role: "img",
    "aria-label": `${title}, over time. The arrow keys step through it.`,
    "data-focus": "plot",
  });
  let x = linear(axis, LEFT, LEFT);
  let chosen = place.time === undefined ? last : nearest((time) => time - (place.time ?? 0));

  /** @param {(time: number) => number} distance */
  function nearest(distance) {
    const distances = times.map((time) => Math.abs(distance(time)));
    return distances.indexOf(Math.min(...distances));
  }

  /** @param {number} width */
  function draw(width) {
    const right = width - RIGHT;
    const box = [LEFT, TOP, right - LEFT, HEIGHT - TOP - BOTTOM];
    x = linear(axis, LEFT, right);
    fill(
      frame,
      svg(
        "svg",
        { width, height: HEIGHT },
        ticks.map((value) => [
          svg("path.grid", { d: `M${LEFT} ${y(value)}H${right}` }),
          svg("text", { x: LEFT - 8, y: y(value) + 4, "text-anchor": "end" }, format(value)),
        ]),
        timeLabels(width),
        // An inner svg clips what runs off it.
        svg(
          "svg",
          { x: LEFT, y: TOP, width: box[2], height: box[3], viewBox: box.join(" ") },
          series.map(curve),
        ),
        svg("path.level", { d: `M${LEFT} ${y(level)}H${right}` }),
        svg("text", { x: right - 10, y: y(level) - 6, "text-anchor": "end" }, levelName),
        marks.map(({ time, label }) =>
          svg(
            "path.mark",
            { d: `M${x(time)} ${HEIGHT - BOTTOM}V${TOP}l-4 -7h8l-4 7` },
            svg("title", label),
          ),
        ),
        cursor,
      ),
    );
    show();
  }

  /** @param {number} width */
  function timeLabels(width) {
    const gaps = span && Math.max(1, Math.floor(width / PIXELS_PER_LABEL));
    return Array.from({ length: gaps + 1 }, (_, step) => {
      const time = (axis[0] ?? 0) + (span * step) / (gaps || 1);
      const anchor = (step === gaps && "end") || (step ? "middle" : "start");
      return svg("text", { x: x(time), y: HEIGHT - 6, "text-anchor": anchor }, tick(time, span));
    });
  }

  /** @param {Series} one */
  function curve({ colour, points }) {
    /** @param {"value" | "low" | "high"} edge */
    const along = (edge) => points.map((point) => `${x(point.time)},${y(point[edge])}`);
    return svg(
      "g",
      { class: colour },
      svg("polygon.band", { points: [...along("high"), ...along("low").reverse()].join(" ") }),
      svg("polyline.estimate", { points: along("value").join(" ") }),
    );
  }

  /** @param {number} value */
  const within = (value) => Math.min(HEIGHT - BOTTOM, Math.max(TOP, y(value)));

  /** @param {number} index */
  function choose(index) {
    chosen = Math.min(last, Math.max(0, index));
    place.time = chosen === last ? undefined : times[chosen];
    show();
  }

  function show() {
    const time = times[chosen] ?? 0;
    const now = series.flatMap(({ name, colour, points }) =>
      points.filter((point) => point.time === time).map((point) => ({ name, colour, ...point })),
    );
    cursor.replaceChildren(
      ...now.map(({ colour, value, low, high }) =>
        svg(
          "g",
          { class: colour },
          svg("path", { d: `M${x(time)} ${within(high)}V${within(low)}` }),
          svg("circle", { cx: x(time), cy: within(value), r: 4.5 }),
        ),
      ),
    );
    fill(
      readout,
      now.map(({ name, colour, value, low, high }) =>
        h(
          "span",
          { class: colour },
          name,
          h("b", format(value)),
          `(${format(low)} to ${format(high)})`,
        ),
      ),
      h("small", chosen === last ? "Latest" : tick(time, span)),
    );
  }

  /** @param {PointerEvent} event */
  function follow({ clientX }) {
    const across = clientX - frame.getBoundingClientRect().left;
    const index = nearest((time) => x(time) - across);
    if (index !== chosen) choose(index);
  }
  frame.addEventListener("pointerdown", follow);
  frame.addEventListener("pointermove", follow);
  // A finger leaves as soon as it has tapped.
  frame.addEventListener(
    "pointerleave",
    ({ pointerType }) => pointerType === "mouse" && choose(last),
  );
  frame.addEventListener("keydown", (event) => {
    const index = { ArrowLeft: chosen - 1, ArrowRight: chosen + 1, Home: 0, End: last }[event.key];
    if (index === undefined) return;
    event.preventDefault();
    choose(index);
  });
  // Drawn at its real width, and not scaled, so that its text stays readable on a phone.
  const observer = new ResizeObserver(() => {
    if (!frame.isConnected) observer.disconnect();
    else if (frame.clientWidth > LEFT + RIGHT) draw(frame.clientWidth);
  });
  observer.observe(frame);

  show();
  return h("div.plot", readout, frame);
}
