const COLOURS = 5;

/**
 * The class that colours an arm. The control is always grey.
 * @param {number} place
 */
export function seriesOf(place) {
  return `series-${place && 1 + ((place - 1) % COLOURS)}`;
}
