import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { plural } from "../format.js";
import { href } from "../router.js";
import { card, field, idInput } from "../ui/controls.js";
import { badge, empty } from "../ui/notice.js";
import { region } from "../ui/region.js";
import { actionButton } from "../ui/toast.js";
import { askToChangeStanding } from "./ban.js";
import { filteredComments } from "./comments.js";
import { watchDecisions } from "./decide.js";
import { userAddress } from "./links.js";
import { recordLine } from "./record.js";

/** The server stops counting here. */
const COUNTED = 1000;

/**
 * Finds users, or shows one with their comments.
 * @param {Visit} visit
 */
export function usersView(visit) {
  const query = visit.params.get("user") ?? "";
  if (!query) {
    return [
      searchBox(""),
      empty("Which user?", "Search, or follow an author's name from any list."),
    ];
  }
  const { element } = region({
    signal: visit.signal,
    what: "the users",
    load: (signal) => call("AdminService/FindUsers", { query }, signal),
    draw({ users = [], partial }, signal) {
      const [first] = users;
      const remark = partial ? "Not every name was searched. An id is always found." : "";
      if (!first) return empty("No such user", remark || "No id starts so, and no name holds it.");
      // An id may be the start of others, or part of a name, so those are listed too.
      if (first.userId === query) {
        return [
          card("User", decisionsLink(query), h("ol.list", userRow(first, signal))),
          users.length > 1 && others(users.slice(1)),
          commentsBy(visit, query),
        ];
      }
      const rows = users.map((user) => userRow(user, signal));
      return card("Users", h("span.muted", remark), h("ol.list", rows));
    },
  });
  return [searchBox(query), element];
}

/** @param {string} query */
function searchBox(query) {
  const input = idInput(query, { required: true });
  return h(
    "form.toolbar",
    {
      onsubmit(event) {
        event.preventDefault();
        location.hash = userAddress(input.value);
      },
    },
    field("Name or id", input),
    h("button", "Find"),
  );
}

/** @param {string} user */
function decisionsLink(user) {
  return h("a", { href: href("moderation", { view: "audit", user }) }, "Decisions");
}

/** @param {Api.FoundUserJson[]} users */
function others(users) {
  const links = users.map(({ userId }) => h("a", { href: userAddress(userId) }, h("bdi", userId)));
  return h("p.facts", "Also found:", links);
}

/**
 * @param {Visit} visit
 * @param {string} userId
 */
function commentsBy(visit, userId) {
  return filteredComments(visit, {
    title: `By ${userId}`,
    order: "Newest first",
    request: { filter: "FILTER_BY_USER", userId },
    none: () => empty("No comments", "This user has written none."),
  });
}

/**
 * @param {Api.FoundUserJson} user
 * @param {AbortSignal} signal
 */
function userRow(user, signal) {
  const { userId, name, commentCount, voteCount, reportCount } = user;
  const ban = actionButton({ class: "danger" }, "", () => askToChangeStanding(user));
  const state = h("div.state-line");

  function draw() {
    const { standing, lastDecision } = user;
    ban.textContent = standing === "STANDING_BANNED" ? "Lift ban" : "Ban user";
    ban.ariaDisabled = `${standing === "STANDING_ERASED"}`;
    fill(
      state,
      standing === "STANDING_ACTIVE" && badge("good", "Active"),
      standing === "STANDING_BANNED" && badge("bad", "Banned"),
      standing === "STANDING_ERASED" && badge("plain", "Erased"),
      lastDecision && recordLine(lastDecision),
    );
  }

  draw();
  watchDecisions(signal, (result) => {
    if (!result.user || result.user.userId !== userId) return;
    user = result.user;
    draw();
  });
  return h(
    "li.user",
    h(
      "div",
      h(
        "div.byline",
        h("a.author", { href: userAddress(userId) }, h("bdi", userId)),
        h("bdi", name),
      ),
      h(
        "div.facts",
        tally(commentCount, "comment"),
        tally(voteCount, "vote"),
        tally(reportCount, "report"),
      ),
      state,
    ),
    ban,
  );
}

/**
 * @param {number | undefined} value
 * @param {string} one
 */
function tally(value, one) {
  return h("span", value === COUNTED && "At least ", plural(value, one));
}
