import assert from "node:assert/strict";
import { test } from "node:test";
import {
  arrows,
  becomes,
  button,
  card,
  doubleClick,
  loseAnswer,
  order,
  shows,
  start,
} from "./harness/browser.js";
import { comment, THREAD, TOPIC } from "./harness/events.js";

/** @import { Page } from "playwright-core" */

const BEST = "strategies/best.toml";
const REVERSED = 'score = "-likes"\n';

/** @param {Page} page */
const editor = (page) => page.getByRole("textbox", { name: /^Text of / });

/** @param {Page} page */
const confirmSave = (page) => button(page.getByRole("dialog"), "Save").click();

test("an edit moves the preview, is served once saved, and can be rolled back", async (t) => {
  const { server, page, visit } = await start(t, { events: THREAD });
  const original = server.read(BEST);
  const preview = card(page, "Preview");
  await visit("formulas");
  await becomes(() => order(preview), ["a", "b", "c"]);

  await editor(page).fill(REVERSED);
  await becomes(() => order(preview), ["c", "b", "a"]);
  assert.deepEqual(await arrows(preview), ["Up 2", "Same place", "Down 2"]);
  assert.deepEqual(await server.served(TOPIC), ["a", "b", "c"]);

  await button(page, "Save…").click();
  await page.getByLabel("Note for the history").fill("Give the least liked a turn");
  assert.deepEqual(await page.locator("dialog ins").allTextContents(), ['+score = "-likes"']);
  await confirmSave(page);
  await shows(page, "Revision 2 is in force.");
  assert.deepEqual(await server.served(TOPIC), ["c", "b", "a"]);
  assert.equal(server.read(BEST), REVERSED);
  await shows(page, "No unsaved edits.");

  await page.getByRole("link", { name: "Thread", exact: true }).click();
  await becomes(() => order(card(page, "best")), ["c", "b", "a"]);

  await visit("formulas?view=history");
  await shows(page, "Give the least liked a turn");
  await button(page, "Roll back to revision 1").click();
  await button(page.getByRole("dialog"), "Roll back").click();
  await shows(page, "Revision 3 is in force.");
  assert.deepEqual(await server.served(TOPIC), ["a", "b", "c"]);
  assert.equal(server.read(BEST), original);
});

test("all of a file's faults show at their lines, and it can't be saved", async (t) => {
  const { page, visit } = await start(t, { events: THREAD });
  await visit("formulas");
  await editor(page).fill('half_life = 24\n\nscore = "lieks"\n');
  await shows(page, "did you mean `likes`?");
  assert.deepEqual(await page.locator(".faulty").allTextContents(), [
    "half_life = 24",
    'score = "lieks"',
  ]);
  assert.ok(await button(page, "Save…").isDisabled());

  await editor(page).fill('\nscore = "1 / (likes - 20)"\n');
  await shows(page, "No faults. 1 file to save.");
  await shows(page, "`score` is not finite for 1 of the comments in this topic");
  await shows(card(page, "Preview").locator("[data-comment=b]"), "not finite");
  assert.ok(await button(page, "Save…").isEnabled());
});

test("a link to a fault opens its file and line", async (t) => {
  const { server, page, visit } = await start(t, { events: THREAD });
  const caretLine = () =>
    editor(page).evaluate((/** @type {HTMLTextAreaElement} */ input) =>
      input.matches(":focus") ? input.value.slice(0, input.selectionStart).split("\n").length : 0,
    );
  await visit("formulas?file=strategies/hot.toml&line=3");
  await becomes(caretLine, 3);

  server.write("strategies/top.toml", '# Mine\nscore = "lieks"\n');
  await becomes(
    async () => "rejection" in (await server.call("PolicyService/GetPolicyStatus", {})),
    true,
  );
  await page.reload();
  await page.getByRole("link", { name: "strategies/top.toml:2" }).click();
  await page.getByRole("heading", { name: "strategies/top.toml" }).waitFor();
  await becomes(caretLine, 2);
});

test("an edit is summed up over the busiest topics, each of which can be opened", async (t) => {
  const other = { ...comment("x", "xi", "Elsewhere"), topicId: "t2" };
  const { page, visit } = await start(t, { events: [...THREAD, other] });
  await visit("formulas?topic=t2&scope=busiest");
  await shows(page, "Nothing moves in the 2 busiest topics.");
  await editor(page).fill(REVERSED);
  await shows(
    page,
    "2 of 4 comments change places, by 2.0 on average. First pages get 1 new leader",
  );
  await button(page, "Night trains return").click();
  await becomes(() => order(card(page, "Preview")), ["c", "b", "a"]);
});

test("a server with no folder hands back the files to commit", async (t) => {
  const { server, page, visit } = await start(t, { events: THREAD, folder: false });
  await visit("formulas");
  await editor(page).fill(REVERSED);
  await button(page, "Save…").click();
  await confirmSave(page);
  const files = page.getByRole("dialog", { name: "Commit these files" });
  assert.equal(await files.locator("pre").textContent(), REVERSED);
  assert.deepEqual(await server.served(TOPIC), ["a", "b", "c"]);
});

test("a new strategy is written from the reference, and previewed against the default", async (t) => {
  const { server, page, visit } = await start(t, { events: THREAD });
  await visit("formulas");
  await button(page, "New strategy…").click();
  await page.getByRole("dialog").getByLabel("Name").fill("wordy");
  await button(page, "Create").click();
  await page.getByRole("heading", { name: "strategies/wordy.toml" }).waitFor();

  await editor(page).fill('score = "');
  await button(card(page, "Reference"), "length").click();
  await page.keyboard.type('"');
  await becomes(() => order(card(page, "Preview")), ["c", "b", "a"]);
  await shows(page, "2 of 3 comments change places from best");

  await button(page, "Save…").click();
  await confirmSave(page);
  await shows(page, "Revision 2 is in force.");
  assert.equal(server.read("strategies/wordy.toml"), 'score = "length"');
});

test("a word list and the models' file are created, and a weight can be typed", async (t) => {
  const { server, page, visit } = await start(t, { events: THREAD });
  await visit("formulas");
  await button(page, "Add models.toml").click();
  await button(page, "New word list…").click();
  await page.getByRole("dialog").getByLabel("Name").fill("spam");
  await button(page, "Create").click();

  const phrase = page.getByLabel("Phrase", { exact: true });
  await phrase.pressSequentially("buy now");
  await page.keyboard.press("Tab");
  await page.keyboard.type("-1.5\ncheap pills 2\n");
  await button(page, "Yes").click();
  await page.keyboard.type("iphone 15\n");
  await button(page, "No, it is part of the phrase").click();
  await page.keyboard.type("BUY NOW\n");
  await shows(page, "Not added: line 1 has that phrase.");
  await phrase.evaluate((input) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", "one\t3\r\ntwo 4\r\n");
    input.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
  });
  await shows(page, "`4` is part of the phrase");
  await button(page, "Remove line 5").click();
  await button(page, "Remove line 4").click();
  await button(page, "Undo").first().click();

  await button(page, "Save…").click();
  await confirmSave(page);
  await shows(page, "Revision 2 is in force.");
  assert.equal(
    server.read("words/spam.txt"),
    "buy now\t-1.5\ncheap pills\t2\niphone 15\t1\none\t3\n",
  );
  assert.match(server.read("models.toml"), /models\.spam/);
});

test("a list of 100,000 phrases is searched and edited, and its draft outlasts a reload", async (t) => {
  // With its base, the draft is more than session storage would hold.
  const list = Array.from(
    { length: 100_000 },
    (_, n) => `a rather long phrase, number ${n}\t2\n`,
  ).join("");
  const { server, page, visit } = await start(t, { files: { "words/long.txt": list } });
  await visit("formulas?file=words/long.txt&line=70001");
  await becomes(
    () => page.locator("input:focus").inputValue(),
    "a rather long phrase, number 70000",
  );
  assert.ok((await page.locator("input").count()) < 120);

  await page.getByLabel("Search the list").fill("NUMBER 99998");
  await page.getByLabel("Weight on line 99999").fill("3");
  await shows(page, "No faults. 1 file to save.");
  await page.reload();
  await button(page, "Save…").click();
  await becomes(
    () => page.locator("dialog ins").allTextContents(),
    ["+a rather long phrase, number 99998\t3"],
  );
  await confirmSave(page);
  await shows(page, "Revision 2 is in force.");
  assert.ok(server.read("words/long.txt") === list.replace("99998\t2", "99998\t3"));
});

test("a model is trained, shown with its held-out figures, and put in force once", async (t) => {
  const events = Array.from({ length: 120 }, (_, n) => [
    comment(`c${n}`, "ann", n % 2 ? `Cheap pills, offer ${n}` : `The train was late by ${n}`),
    ...(n % 2
      ? [{ topicId: TOPIC, status: { commentId: `c${n}`, status: "STATUS_DELETED" } }]
      : []),
  ]).flat();
  const { server, page, visit, open } = await start(t, { folder: false });
  await visit("formulas?view=learn");
  await button(page, "Train").click();
  await shows(page, "too few examples");

  await server.publish(events);
  await loseAnswer(page, "PolicyService/StartLearning");
  await button(page, "Train").click();
  await shows(page, "12 removed, 12 kept");
  await page.getByRole("rowheader", { name: "0.5 or more" }).waitFor();

  const other = await open();
  await other.visit("formulas?view=learn");
  for (const one of [page, other.page]) await button(one, "Put in force…").click();
  await other.page.getByRole("dialog").waitFor();
  await doubleClick(button(page.getByRole("dialog"), "Save"), () =>
    shows(page, "Revision 2 is in force."),
  );
  await confirmSave(other.page);
  await shows(other.page, "The policy is like that already.");
  await button(page, "Remove the saved model…").waitFor();
  assert.equal((await server.call("PolicyService/GetPolicyStatus", {})).revision, 2);
});
