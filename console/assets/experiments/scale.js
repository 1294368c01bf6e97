/** @typedef {{ time: number, value: number, low: number, high: number }} Point */

/**
 * Round values for an axis that holds `level` and the later points. The first intervals of an
 * experiment are so wide that fitting them would flatten the rest, so they run off the plot.
 * @param {Point[][]} series
 * @param {number} level
 */
export function valueTicks(series, level) {
  const values = series
    .flatMap((points) => points.slice(Math.floor(points.length / 4)))
    .flatMap(({ low, high }) => [low, high])
    .filter(Number.isFinite);
  const low = Math.min(level - 0.005, ...values);
  const high = Math.max(level + 0.005, ...values);
  const rough = (high - low) / 6;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.floor(low / step);
  const length = Math.ceil(high / step) - first + 1;
  return Array.from({ length }, (_, place) => (first + place) * step);
}

/**
 * Maps a range of values to a range of pixels. A range of one value maps to the end.
 * @param {number[]} values In ascending order.
 * @param {number} start
 * @param {number} end
 */
export function linear(values, start, end) {
  const [low = 0, high = 0] = [values[0], values.at(-1)];
  return (/** @type {number} */ value) =>
    high > low ? start + ((value - low) / (high - low)) * (end - start) : end;
}

/**
 * A point with its interval, from the fields of a report.
 * @type {(time: string, value?: Api.Double, low?: Api.Double, high?: Api.Double) => Point}
 */
export function point(time, value = 0, low = 0, high = 0) {
  return { time: Date.parse(time), value: Number(value), low: Number(low), high: Number(high) };
}
