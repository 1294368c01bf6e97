// A made-up thread, so that a first run has something to rank.

import type { Accounts } from "./accounts.js";
import type { Writer } from "./writer.js";

const HOUR_MS = 3_600_000;

const NAMES = [
  "rye_or_die",
  "crumbshot",
  "night_oven",
  "levain",
  "toast_only",
  "banneton",
  "proofer",
  "oat",
];

/** Each comment's likes, text and replies, oldest first. */
const THREAD: [number, string, ...string[]][] = [
  [1, "First! Saving this for the weekend."],
  [
    7,
    "Go by the dough and not the clock. Mine needs five hours in July and eleven in January, in the same kitchen.",
    "How do you tell that it is ready?",
    "Put a walnut of it in a narrow jar and mark the level. Shape when it has risen by half.",
    "The jar trick fixed my loaves after a year of bricks.",
    "Keep the jar next to the bowl, or it warms up faster than the rest.",
  ],
  [
    2,
    "Does this work with wholemeal flour?",
    "Yes, with a tenth more water. It ferments faster too.",
  ],
  [5, "No Dutch oven? An upturned roasting tin over the loaf traps the steam just as well."],
  [0, "I tried it and the middle was gummy."],
  [
    6,
    "Wait two hours before you cut it. The crumb is still setting, and that is where most gummy loaves come from.",
  ],
  [3, "A night in the fridge makes the dough much easier to score, and it tastes better."],
  [
    1,
    "My starter smells of nail varnish. Is it dead?",
    "Only hungry. Feed it twice a day for a while.",
  ],
  [4, "Rice flour in the basket. Nothing has stuck since I switched."],
  [0, "Too much work. I buy mine."],
  [2, "Weigh the salt. A teaspoon of fine salt is nearly twice a teaspoon of flakes."],
  [1, "The inside of an oven with only its light on is a good warm spot in winter."],
  [0, "Third attempt today, and the first with an ear!"],
];

export function addSample(accounts: Accounts, writer: Writer): void {
  const start = Date.now() - 3 * (THREAD.length + 1) * HOUR_MS;
  const users = NAMES.map((name) => accounts.signUp(name, start - 100 * HOUR_MS));
  const user = (place: number) => users[place % users.length] ?? { id: "", name: "" };
  for (const [place, [likes, text, ...replies]] of THREAD.entries()) {
    const at = start + 3 * place * HOUR_MS;
    const id = writer.post(user(place), text, undefined, at);
    for (let n = 1; n <= likes; n++) writer.like(user(place + n), id, true, at + HOUR_MS);
    for (const [n, reply] of replies.entries()) {
      writer.post(user(place + n + 1), reply, id, at + (n + 1) * HOUR_MS);
    }
  }
}
