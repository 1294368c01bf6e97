// Periods and caps follow the boards' time zone, so these pages show and take times in it.

/**
 * @param {string} time
 * @param {string} timeZone
 */
export function zoned(time, timeZone) {
  return new Date(time).toLocaleString("en-GB", {
    dateStyle: "medium",
    timeStyle: "short",
    timeZone,
  });
}

/**
 * The moment at which the zone's clocks show this time.
 * @param {string} local Such as "2026-03-08T14:30".
 * @param {string} timeZone
 */
export function fromZoned(local, timeZone) {
  /** @param {number} time */
  const offset = (time) => {
    // Swedish dates are in ISO form.
    const shown = new Date(time).toLocaleString("sv", { timeZone }).replace(" ", "T");
    return Date.parse(`${shown}Z`) - time;
  };
  const wall = Date.parse(`${local}Z`);
  // Twice, since the first guess may lie on the other side of a change of the clocks.
  return new Date(wall - offset(wall - offset(wall)));
}
