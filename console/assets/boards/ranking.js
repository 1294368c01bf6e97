import { call } from "../api.js";
import { h } from "../dom.js";
import { hasCode } from "../error.js";
import { count, plural, points } from "../format.js";
import { field } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { badge, empty, notice } from "../ui/notice.js";
import { pagedList } from "../ui/paged.js";
import { degraded, region } from "../ui/region.js";
import { toast } from "../ui/toast.js";
import { marks } from "./badges.js";
import { explainButton } from "./explanation.js";
import { faded, fadedFrom, topicScore } from "./fading.js";
import { ledgerLink, threadLink } from "./links.js";

/** @param {Api.BoardEntryJson} entry */
const userPoints = ({ score }) => faded(score, score, points);

const KINDS = {
  topics: { noun: "topic", unit: "Score", amount: topicScore },
  users: { noun: "user", unit: "Points", amount: userPoints },
};

/**
 * One board's ranked list.
 * @param {AbortSignal} signal
 * @param {Api.BoardJson} board
 * @param {() => { period: string, channel: string, around: string }} choices
 * @param {() => void} toTop
 */
export function ranking(signal, board, choices, toTop) {
  const { noun, unit, amount } = board.of === "users" ? KINDS.users : KINDS.topics;

  /** @param {AbortSignal} signal */
  async function load(signal) {
    const { period, channel, around } = choices();
    /** @param {{ aroundId?: string, pageToken?: string }} start */
    async function read(start) {
      const request = { board: board.name, period, channel, includeBadges: true, ...start };
      const page = await call("BoardService/ListEntries", request, signal);
      return { ...page, items: page.entries ?? [], token: page.nextPageToken };
    }
    const first = await read({ aroundId: around }).catch((error) => {
      if (around && hasCode(error, "not_found")) return read({});
      throw error;
    });
    return { first, around, channel, read };
  }

  /** @param {Awaited<ReturnType<typeof load>>} loaded */
  function draw({ first, around, channel, read }) {
    const shown = { board: board.name, period: first.period, channel };
    /** @param {Api.BoardEntryJson} entry */
    const link = ({ memberId = "", title }) =>
      board.of === "users" ? ledgerLink(memberId, title, shown) : threadLink(memberId, title);
    /** @type {(label: string, topicId?: string) => Child} */
    const why = (label, topicId) =>
      board.of === "topics" && explainButton(label, { ...shown, topicId });
    const isFound = first.items.some(({ memberId }) => memberId === around);
    const where = `${first.period === "all" ? "all time" : first.period}${channel && `, in ${channel}`}`;
    return [
      summary(first, where),
      degraded(first.degraded),
      around &&
        !isFound &&
        notice(
          "warn",
          `${around} is not ranked here`,
          "Ids must match exactly.",
          why("Why not?", around),
        ),
      first.items.length
        ? pagedList(
            first,
            (pageToken) => read({ pageToken }),
            (entry) =>
              row(entry, link(entry), why("Why?", entry.memberId), entry.memberId === around),
          )
        : empty(`No ${noun}s yet`, "Nothing counts for this period and channel."),
    ];
  }

  /**
   * @param {Api.ListEntriesResponseJson} page
   * @param {string} where
   */
  function summary({ entries: [first] = [], totalSize, period = "", closed }, where) {
    return h(
      "div.summary.row",
      h("span", { role: "status" }, `${plural(totalSize, noun)} · ${where}`),
      closed && [
        badge("plain", "Closed"),
        h("button.link", "Recompute…", {
          "data-focus": "recompute",
          onclick: async () => (await recompute(board.name ?? "", period)) && list.reload(),
        }),
      ],
      (first?.rank ?? 0) > 1 && h("button.link", { onclick: toTop }, "Go to the top"),
      first && h("span.unit", unit),
    );
  }

  /**
   * @param {Api.BoardEntryJson} entry
   * @param {Child} link
   * @param {Child} why
   * @param {boolean} isSought
   */
  function row(entry, link, why, isSought) {
    const { memberId = "", title, rank, decay, level, badges } = entry;
    const element = h(
      "li.member",
      { "aria-current": isSought },
      h("b", count(rank)),
      h(
        "div",
        link,
        title && h("small", h("bdi", memberId)),
        decay && h("small", fadedFrom(decay)),
        marks(level, badges),
        why,
      ),
      h("span", amount(entry)),
    );
    // Once the row is on the page.
    if (isSought) requestAnimationFrame(() => element.scrollIntoView({ block: "nearest" }));
    return element;
  }

  const list = region({ signal, what: "the list", load, draw });
  return list;
}

/**
 * @param {string} board
 * @param {string} period
 */
function recompute(board, period) {
  const reason = h("input", { required: true, autocomplete: "off" });
  return ask({
    title: `Recompute ${board} for ${period}?`,
    body: [
      h("p", "Its archived lists are replaced with what today's facts and rules give."),
      field("Reason, for the audit log", reason),
    ],
    action: "Recompute",
    async run() {
      const request = { board, period, reason: reason.value };
      const { done } = await call("BoardAdminService/RecomputePeriod", request);
      toast(done ? `${period} is recomputed.` : `${period} is still being recomputed.`);
    },
  });
}
