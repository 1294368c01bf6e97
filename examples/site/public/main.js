// The comment section: who is reading, the box to write in, the sort menu and the top-level list.

import * as api from "./api.js";
import { SAVED } from "./comment.js";
import { button, composer, element, handler, tell } from "./dom.js";
import { List } from "./list.js";
import { Tracker } from "./tracker.js";

/** @import { User } from "../server/shapes.js" */
/** @import { Visit } from "./list.js" */

/** "Best" names no strategy, which leaves the reader in Upthread's experiments. */
const SORTS = { "": "Best", top: "Most liked", newest: "Newest", oldest: "Oldest" };

/** @type {Visit} */
const visit = {
  user: await api.session(),
  tracker: new Tracker("/api/seen"),
  focus: new URLSearchParams(location.search).get("comment") ?? "",
};
const thread = element("div", { className: "thread" });
const options = Object.entries(SORTS).map(([value, label]) => element("option", { value }, label));
const sort = element("select", { ariaLabel: "Sort by", onchange: changeSort }, ...options);
/** @type {List | undefined} */
let list;
let latestLoad = 0;

async function load() {
  const thisLoad = ++latestLoad;
  thread.ariaBusy = "true";
  const page = await api
    .page({ sort: sort.value, focus: visit.focus })
    .catch((error) => `${error.message}`);
  // The reader may have chosen another order meanwhile.
  if (thisLoad !== latestLoad) return;
  if (typeof page === "string") {
    list = undefined;
    thread.replaceChildren(
      element("p", { role: "alert" }, page),
      button("Try again", load, "wide"),
    );
  } else {
    list = new List(visit, "");
    list.append(page.comments, page.more, page.servingId);
    thread.replaceChildren(list.element);
    thread.querySelector(".focus")?.scrollIntoView({ block: "center" });
  }
  visit.tracker.prune();
  thread.ariaBusy = "false";
}

function changeSort() {
  visit.focus = "";
  return load();
}

/**
 * What was seen so far is sent as the earlier reader's, and the page then starts afresh.
 * @param {() => Promise<unknown>} change
 */
async function changeReader(change) {
  await visit.tracker.flush();
  await change();
  location.reload();
}

function signInForm() {
  const label = "Your name";
  const name = element("input", {
    ariaLabel: label,
    placeholder: label,
    required: true,
    maxLength: 40,
  });
  const onsubmit = handler(() => changeReader(() => api.signIn(name.value)));
  return element(
    "form",
    { className: "sign-in", onsubmit },
    name,
    element("button", {}, "Join in"),
  );
}

/** @param {User} user */
function postForm(user) {
  const form = composer({ label: "Add a comment", verb: "Post" }, async (text) => {
    const { delivered, comment } = await api.post(text);
    if (!delivered) tell(SAVED);
    if (comment && list) list.prepend(comment);
    else if (comment) await load();
  });
  const signOut = button("Sign out", () => changeReader(api.signOut));
  const who = element("span", { className: "who" }, element("bdi", {}, user.name), signOut);
  form.lastElementChild?.prepend(who);
  return form;
}

const heading = element("div", { className: "heading" }, element("h2", {}, "Comments"), sort);
const form = visit.user ? postForm(visit.user) : signInForm();
document.querySelector("#comments")?.append(heading, form, thread);
await load();
