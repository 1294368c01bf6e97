import { h } from "../dom.js";
import { count } from "../format.js";
import { badge } from "../ui/notice.js";

/**
 * A user's level and badges, to stand beside their name.
 * @param {Api.LevelJson} [level]
 * @param {Api.BadgeJson[]} [badges]
 */
export function marks(level, badges = []) {
  return [level && badge("info", level.title ?? ""), badges.map(mark)];
}

/** @param {Api.BadgeJson} held */
function mark({ title = "", count: times = 1 }) {
  return badge("plain", times > 1 ? `${title} ×${count(times)}` : title);
}

/**
 * A badge with what it is for, and the places that won it.
 * @param {Api.BadgeJson} held
 */
export function described(held) {
  const places = (held.places ?? []).map(({ period, rank }) => `#${rank} in ${period}`);
  return h(
    "p",
    mark(held),
    " ",
    h("bdi", held.description),
    " ",
    h("span.muted", places.join(", ")),
  );
}
