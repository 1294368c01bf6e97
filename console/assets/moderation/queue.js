import { h } from "../dom.js";
import { count, plural } from "../format.js";
import { field } from "../ui/controls.js";
import { pagedList } from "../ui/paged.js";
import { actionButton, toast } from "../ui/toast.js";
import { CHOICES, UNDO } from "./actions.js";
import { Case } from "./case.js";
import { decideAll, isDone, onComment, watchDecisions } from "./decide.js";
import { reasonInput } from "./record.js";
import { listenForShortcuts, shortcutHelp } from "./shortcuts.js";

/** @import { Choice } from "./actions.js" */

/** A list of comments to decide on, one at a time or in bulk. */
export class Queue {
  /** @type {Case[]} */
  cases = [];
  /** @type {Case[]} The rows of the latest decision, for the shortcut that undoes it. */
  #latest = [];
  /** @type {Set<Case>} */
  #busy = new Set();
  #reason = reasonInput();
  #all = h("input", { type: "checkbox", onchange: () => this.#selectAll() });
  #selection = h("span.muted.selection");
  #bulk = CHOICES.map((choice) => ({
    choice,
    button: actionButton({ "aria-label": `${choice.label} selected` }, choice.label, () =>
      this.#decideSelected(choice),
    ),
  }));
  #loadMore;

  /**
   * @param {Batch<Api.FoundCommentJson>} first
   * @param {(token: string) => Promise<Batch<Api.FoundCommentJson>>} next
   * @param {AbortSignal} signal
   */
  constructor(first, next, signal) {
    const [list, more] = pagedList(first, next, (comment) => this.#add(comment));
    this.#loadMore = () => more.hidden || more.querySelector("button")?.click();
    const buttons = this.#bulk.map(({ button }) => button);
    const bar = h(
      "div.bulk",
      h("label.row", this.#all, "Select all shown"),
      this.#selection,
      h("div.row", buttons),
      field("Reason", this.#reason),
    );
    this.elements = [bar, list, more, shortcutHelp()];
    this.#drawSelection();
    watchDecisions(signal, ({ user }) => {
      if (user) for (const one of this.cases) one.follow(user);
    });
    listenForShortcuts(this, signal);
  }

  /**
   * @param {Choice} choice
   * @param {Case} one
   * @param {boolean} byKeyboard Then the focus moves on to the next row.
   */
  async choose(choice, one, byKeyboard) {
    const { done } = await this.#decide(choice, [one]);
    if (done && byKeyboard && choice !== UNDO) this.step(one, 1);
  }

  async undoLatest() {
    const [first] = this.#latest;
    await this.#decide(UNDO, this.#latest);
    first?.element.focus();
  }

  /**
   * Moves the focus to a neighbouring row.
   * @param {Case | undefined} from
   * @param {1 | -1} direction
   */
  step(from, direction) {
    const next = this.cases[from ? this.cases.indexOf(from) + direction : 0];
    if (next) next.element.focus();
    else if (direction === 1) this.#loadMore();
  }

  /** @param {Api.FoundCommentJson} comment */
  #add(comment) {
    const one = new Case(comment, (...chosen) => this.choose(...chosen));
    one.tick.addEventListener("change", () => this.#drawSelection());
    this.cases.push(one);
    this.#drawSelection();
    return one.element;
  }

  /**
   * Passes over the rows that it doesn't apply to, and those that wait for an answer.
   * @param {Choice} choice
   * @param {Case[]} cases
   */
  async #decide(choice, cases) {
    const rows = cases.filter((one) => one.actionOf(choice) && !this.#busy.has(one));
    const decisions = rows.map((one) =>
      onComment(one.actionOf(choice) ?? "MODERATION_ACTION_UNSPECIFIED", one.comment),
    );
    /** @type {Case[]} */
    const done = [];
    for (const one of rows) this.#busy.add(one);
    try {
      const waiting = rows.values();
      for await (const result of decideAll(decisions, this.#reason.value.trim())) {
        const one = waiting.next().value;
        if (one && isDone(result)) done.push(one);
        await one?.settle(choice, result);
      }
    } finally {
      for (const one of rows) this.#busy.delete(one);
      if (done.length) this.#latest = done;
      this.#drawSelection();
    }
    return { done: done.length, refused: rows.length - done.length };
  }

  /** @param {Choice} choice */
  async #decideSelected(choice) {
    const { done, refused } = await this.#decide(choice, this.#selected());
    const summary = `Done for ${plural(done, "comment")}.`;
    if (refused) toast(`${summary} Not for ${count(refused)}, whose rows say why.`, "bad");
    else toast(summary);
  }

  #selected() {
    return this.cases.filter(({ tick }) => tick.checked);
  }

  #selectAll() {
    for (const { tick } of this.cases) tick.checked = this.#all.checked;
    this.#drawSelection();
  }

  #drawSelection() {
    const selected = this.#selected();
    this.#all.checked = selected.length === this.cases.length;
    this.#selection.textContent = `${count(selected.length)} selected`;
    for (const { choice, button } of this.#bulk) {
      button.ariaDisabled = `${!selected.some((one) => one.actionOf(choice))}`;
    }
  }
}
