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
  /** @type {Map<Case, string | undefined>} The rows of the latest decision, with its id for each. */
  #latest = new Map();
  /** @type {Set<Case>} */
  #busy = new Set();
  #reason = reasonInput();
  #all = h("input", { type: "checkbox", onchange: () => this.#selectAll() });
  #selection = h("span.muted.selection");
  #bulk = CHOICES.filter((choice) => choice !== UNDO).map((choice) => ({
    choice,
    button: actionButton({ "aria-label": `${choice.label} selected` }, choice.label, () =>
      this.#decideSelected(choice),
    ),
  }));
  #undo = actionButton({}, "Undo latest", () => this.undoLatest());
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
      h("div.row", buttons, this.#undo),
      field("Reason", this.#reason),
    );
    this.elements = [bar, list, more, shortcutHelp()];
    this.#drawSelection();
    watchDecisions(signal, ({ user }) => {
      if (!user) return;
      for (const one of this.cases) one.follow(user);
      this.#latest.clear();
      this.#drawSelection();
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
    // If the user has gone elsewhere meanwhile, their next keys must not land on an unread row.
    const hasFocus = one.element.contains(document.activeElement);
    if (done.length && byKeyboard && hasFocus && choice !== UNDO) this.step(one, 1);
  }

  async undoLatest() {
    const focused = document.activeElement;
    const { done, refused } = await this.#decide(UNDO, this.#undoable());
    if (document.activeElement === focused) (refused[0] ?? done[0])?.element.focus();
  }

  /** Someone else's later decision is not this user's to take back by a shortcut. */
  #undoable() {
    const rows = [...this.#latest].filter(([one, id]) => one.comment.lastDecision?.id === id);
    return rows.map(([one]) => one);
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
    // Even if its answer is lost, this is now the latest.
    if (rows.length && choice !== UNDO) this.#latest = new Map();
    const latest = choice === UNDO ? undefined : this.#latest;
    for (const one of rows) this.#busy.add(one);
    try {
      const waiting = rows.values();
      for await (const result of decideAll(decisions, this.#reason.value.trim())) {
        const one = waiting.next().value;
        if (!one) break;
        if (isDone(result)) {
          done.push(one);
          latest?.set(one, result.id);
        }
        await one.settle(choice, result);
      }
    } finally {
      for (const one of rows) this.#busy.delete(one);
      this.#drawSelection();
    }
    return { done, refused: rows.filter((one) => !done.includes(one)) };
  }

  /** @param {Choice} choice */
  async #decideSelected(choice) {
    const selected = this.#selected();
    const { done, refused } = await this.#decide(choice, selected);
    // A tick that stayed would put its row into the next decision unseen.
    for (const { tick } of selected) tick.checked = false;
    this.#drawSelection();
    const summary = `Done for ${plural(done.length, "comment")}.`;
    if (!refused[0]) return toast(summary);
    toast(`${summary} Not for ${count(refused.length)}: each row says why.`, "bad");
    refused[0].element.scrollIntoView({ block: "nearest" });
  }

  #selected() {
    return this.cases.filter(({ tick }) => tick.checked);
  }

  #selectAll() {
    // Beside others' comments, a banned author's have left the queue. On their own page they are the list.
    const onlyBanned = this.cases.every(({ isBanned }) => isBanned);
    for (const one of this.cases)
      one.tick.checked = this.#all.checked && (onlyBanned || !one.isBanned);
    this.#drawSelection();
  }

  #drawSelection() {
    const selected = this.#selected();
    this.#all.checked =
      selected.length > 0 && this.cases.every((one) => one.tick.checked || one.isBanned);
    this.#undo.ariaDisabled = `${!this.#undoable().some((one) => one.actionOf(UNDO))}`;
    this.#selection.textContent = `${count(selected.length)} selected`;
    for (const { choice, button } of this.#bulk) {
      button.ariaDisabled = `${!selected.some((one) => one.actionOf(choice))}`;
    }
  }
}
