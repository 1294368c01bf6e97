import assert from "node:assert/strict";
import { test } from "node:test";
import { appeal } from "./harness/appeal.js";
import { becomes, button, card, start } from "./harness/browser.js";
import { comment, report, TOPIC, view } from "./harness/events.js";

/** @import { Locator } from "playwright-core" */

const MARKUP = '<script>document.title = "ran"</script><img src="x" onerror="alert(1)">';
const AUTHOR = "<script>author()</script>";
const TITLE = "<script>title()</script>";

const events = [
  { topicId: TOPIC, topic: { title: TITLE } },
  comment("top", AUTHOR, MARKUP),
  comment("reply", AUTHOR, MARKUP, { parentId: "top" }),
  comment("held", AUTHOR, MARKUP, { pending: true }),
  report("top", "u1"),
];

/**
 * @param {Locator} within
 * @param {...string} texts
 */
async function staysText(within, ...texts) {
  for (const text of texts) await within.getByText(text, { exact: true }).first().waitFor();
  assert.equal(await within.locator("script, img").count(), 0);
}

test("a comment that holds a script tag stays text wherever it is shown", async (t) => {
  const { page, visit } = await start(t, { events });
  const best = card(page, "best");
  await visit("thread");
  await staysText(best, MARKUP, AUTHOR);

  for (const action of ["Explain", "Delete"]) {
    await button(best, action).click();
    await staysText(page.getByRole("dialog"), MARKUP);
    await page.keyboard.press("Escape");
  }

  await button(best, "1 reply").click();
  await staysText(best.locator("[data-comment=reply]"), MARKUP, AUTHOR);

  await page.getByRole("combobox", { name: "Topic" }).click();
  await staysText(page.getByRole("listbox"), TITLE);

  await visit("formulas");
  await staysText(card(page, "Preview"), MARKUP, AUTHOR);

  for (const [query, name] of Object.entries({
    "view=pending": "Pending",
    "view=reported": "Reported",
    [`view=user&user=${encodeURIComponent(AUTHOR)}`]: `By ${AUTHOR}`,
  })) {
    await visit(`moderation?${query}`);
    await staysText(card(page, name), MARKUP, AUTHOR, TITLE);
  }
});

test("a script tag in a title, name, appeal or reason stays text on the boards", async (t) => {
  const name = "<script>name()</script>";
  const reason = "<script>reason()</script>";
  const { server, page, visit } = await start(t, {
    events: [
      { topicId: TOPIC, topic: { title: TITLE } },
      view(TOPIC, "v1"),
      { user: { userId: AUTHOR, name } },
      comment("short", AUTHOR, "Hm"),
    ],
  });
  await appeal(server, AUTHOR, MARKUP);
  await server.call("BoardAdminService/AdjustPoints", { userId: AUTHOR, points: 1, reason });
  await becomes(() => server.scores("all-time"), { [AUTHOR]: 1 });
  await becomes(async () => Object.keys(await server.scores("trending")), [TOPIC]);

  await visit("boards?board=trending");
  await staysText(card(page, "trending"), TITLE);
  await visit("boards?board=all-time");
  await staysText(card(page, "all-time"), name, AUTHOR);
  await page.getByRole("link", { name }).click();
  await staysText(card(page, `Ledger of ${AUTHOR}`), MARKUP, reason);
  await visit("boards?view=review");
  await staysText(card(page, "Review queue"), MARKUP, AUTHOR);
  await visit("boards?view=audit");
  await staysText(card(page, "Audit log"), reason, `Adjusted ${AUTHOR} by +1`);
});

test("the page comes under a policy that forbids markup and inline scripts", async (t) => {
  const { visit } = await start(t);
  const policy = (await visit(""))?.headers()["content-security-policy"]?.split("; ");
  assert.ok(policy?.includes("script-src 'self'"));
  assert.ok(policy?.includes("require-trusted-types-for 'script'"));
});
