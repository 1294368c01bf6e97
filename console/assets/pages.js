/**
 * In the order of the menu. The first is the home page.
 * @type {Page[]}
 */
export const pages = await Promise.all([
  import("./thread/page.js"),
  import("./formulas/page.js"),
  import("./experiments/page.js"),
  import("./moderation/page.js"),
  import("./boards/page.js"),
  import("./health/page.js"),
]);
