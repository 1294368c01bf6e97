import { call } from "../api.js";
import { h } from "../dom.js";
import { time } from "../ui/comment.js";
import { empty } from "../ui/notice.js";
import { listCard, pagedList } from "../ui/paged.js";

/** @param {Visit} visit */
export function audit({ signal }) {
  return listCard({
    signal,
    title: "Audit log",
    order: "Latest first",
    what: "the audit log",
    async read(signal, pageToken) {
      const page = await call("BoardAdminService/ListAudit", { pageToken }, signal);
      return { items: page.records ?? [], token: page.nextPageToken };
    },
    none: () => empty("No changes yet", "Adjustments, decisions and recomputed periods show here."),
    draw: (first, next) => pagedList(first, next, row),
  });
}

/** @param {Api.AuditRecordJson} record */
function row({ time: when = "", author, change, reason }) {
  return h(
    "li.case",
    h("div", h("b", change), reason && h("p.text", { dir: "auto" }, reason)),
    h("div.facts", h("bdi", author), time(when)),
  );
}
