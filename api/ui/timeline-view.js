// What was delivered to agents, why, and at what cost.

import { get } from "./api.js";
import { el } from "./dom.js";
import { counted, moment } from "./format.js";
import { href } from "./route.js";
import { badge, bar, empty, pager } from "./widgets.js";

const PAGE = 50;
const tokensOf = (entries) => counted(entries.reduce((sum, entry) => sum + entry.tokens, 0), "token");

export async function timelineView(values) {
  const { deliveries, total } = await get("timeline", { ...values, limit: PAGE });
  const only = values.note_id && [` of note #${values.note_id}`];
  const all = only && [" · ", el("a", { href: href("timeline") }, "Show all")];
  const largest = Math.max(0, ...deliveries.map((entry) => entry.tokens));
  const moments = Map.groupBy(deliveries, (entry) => `${entry.at} ${entry.session}`).values();
  return [
    el("p.muted", {}, counted(total, "delivery", "deliveries"), only, `, ${tokensOf(deliveries)}`, total > PAGE && " on this page", all),
    total
      ? el("ol.timeline", {}, [...moments].map((entries) => delivery(entries.reverse(), largest)))
      : empty("Notes and code locations appear here as hooks, the proxy and replies with code bring them to an agent."),
    pager("timeline", values, PAGE, total),
  ];
}

function subject({ place, note_id, title }) {
  return place ? el("span.path", {}, place) : el("a", { href: href("memory", { note_id }) }, `#${note_id} ${title}`);
}

function delivery(entries, largest) {
  const [{ at, surface, session }] = entries;
  const row = (entry) => el(
    "li",
    {},
    el("div", {}, subject(entry), el("p.muted", {}, entry.why)),
    bar(entry.tokens, largest, "Tokens"),
    el("span", {}, String(entry.tokens)),
  );
  const source = el("span.path", {}, session ? `session ${session}` : "no session");
  const heading = el("h2", {}, el("time", {}, moment(at)), badge(surface, "accent"), source, el("span.end", {}, tokensOf(entries)));
  return el("li.card", {}, heading, el("ul", {}, entries.map(row)));
}
