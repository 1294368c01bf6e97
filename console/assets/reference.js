/**
 * What a formula can read and call. A name that ends in a dot is a family, such as `signal.NAME`.
 * @typedef {[name: string, help: string, parameters?: string]} Entry
 * @typedef {{ title: string, entries: Entry[] }} Group
 */

/** @type {Group} */
const FACTORS = {
  title: "Factors",
  entries: [
    ["likes", "Likes, plus those of the latest tally"],
    ["dislikes", "Dislikes, plus those of the latest tally"],
    ["reports", "Users whose report stands"],
    ["impressions", "Times it was on a reader's screen"],
    ["replies", "Visible direct replies"],
    ["thread_replies", "For a top-level comment, visible replies at any depth"],
    ["created", "When it was posted, in Unix seconds"],
    ["age_hours", "Hours since it was posted. A half_life is cheaper"],
    ["is_placeholder", "1 if it is gone, and listed only for its replies"],
    ["length", "Characters in the text"],
    ["links", "Links in the text"],
    ["is_duplicate", "1 if an earlier comment has the same text"],
    ["by_topic_author", "1 if the topic's author wrote it"],
    ["liked_by_topic_author", "1 if the topic's author likes it"],
    ["words.", "The summed weight of its phrases from words/NAME.txt"],
    ["model.", "The output of a model in models.toml"],
    ["signal.", "Your own number for the comment. 0 if never sent"],
    ["topic.", "Your own number for its topic. 0 if never sent"],
    ["author.", "Your own number for its author. 0 if never sent"],
  ],
};

/** @type {Group} */
const RERANK_FACTORS = {
  title: "Factors for rerank only",
  entries: [
    ["score", "The comment's score, decay included"],
    ["rank", "Its place by score in the whole list, from 1"],
    ["is_own", "1 if the reader wrote it"],
    ["is_contact", "1 if its author is a contact of the reader"],
    ["is_followed", "1 if the reader follows its author"],
    ["same_author_above", "Candidates with a better score and the same author"],
    ["viewer.", "Your own number for the reader. 0 if never sent"],
  ],
};

/** @type {Group} */
const TOPIC_FACTORS = {
  title: "Factors for a hot list's score and only_if",
  entries: [
    ["views", "Page views, one per session"],
    ["visitors", "Unique visitors"],
    ["dwell_seconds", "The mean length of a visit"],
    ["likes", "Likes of the topic itself"],
    ["dislikes", "Dislikes of the topic itself"],
    ["comments", "Comments on it"],
    ["action.", "Awards of that action, such as action.collect"],
    ["topic.", "Your own number for the topic. 0 if never sent"],
  ],
};

/** @type {Group} */
const RULE_FACTORS = {
  title: "Factors for a rule's points, and for quality",
  entries: [
    ...FACTORS.entries.filter(([name]) =>
      ["length", "links", "is_duplicate", "words."].includes(name),
    ),
    ["signal.", "Your own number for the comment or award. 0 if never sent"],
  ],
};

/** @type {Group} */
const FUNCTIONS = {
  title: "Functions",
  entries: [
    ["ln", "The natural logarithm", "x"],
    ["log10", "The logarithm to base 10", "x"],
    ["exp", "e to the power of x", "x"],
    ["sqrt", "The square root", "x"],
    ["abs", "x without its sign", "x"],
    ["sign", "-1, 0 or 1", "x"],
    ["floor", "x rounded down", "x"],
    ["min", "The least of two or more values", "a, b, …"],
    ["max", "The greatest of two or more values", "a, b, …"],
    ["clamp", "x, kept within the bounds", "x, low, high"],
    ["if", "a if the condition is not 0, else b", "condition, a, b"],
    ["wilson", "The lower bound of the share of up. z is optional", "up, down, z"],
  ],
};

export const FOR_STRATEGIES = [FACTORS, RERANK_FACTORS, FUNCTIONS];
export const FOR_BOARDS = [TOPIC_FACTORS, RULE_FACTORS, FUNCTIONS];
