// Memory: the notes, filtered and in pages.

import { get } from "./api.js";
import { el } from "./dom.js";
import { ago, counted, moment, spaced } from "./format.js";
import { KINDS, actionsFor } from "./note-actions.js";
import { currentRoute, go, href } from "./route.js";
import { announce, badge, choice, empty, notice, pager, tick } from "./widgets.js";

const PAGE = 20;
const STATES = ["revoked", "superseded", "expired", "all"];
const PROVENANCES = ["human", "user-stated", "agent", "auto"];

export async function memoryView(values) {
  const { notes, total } = await get("notes", { ...values, limit: PAGE });
  const only = values.note_id ? ` numbered ${values.note_id}` : values.tag ? ` tagged ${values.tag}` : "";
  const isFiltered = Object.keys(values).some((name) => name !== "offset");
  return [
    filters(values),
    el("p.muted", {}, counted(total, "note"), only, isFiltered && [" · ", el("a", { href: href("memory") }, "Clear filters")]),
    total ? notes.map(card) : empty(isFiltered ? "No note passes these filters." : "No notes yet. Agents save them with vectr_remember."),
    pager("memory", values, PAGE, total),
  ];
}

function filters(values) {
  function apply(event) {
    event.preventDefault();
    const asked = Object.fromEntries(new FormData(form));
    const id = asked.text.match(/^\s*#(\d+)\s*$/)?.[1];
    go("memory", id ? { note_id: id } : { ...asked, tag: values.tag });
  }
  const menu = (name, options, blank) => Object.assign(choice(name, options, values[name], blank), { id: `filter-${name}`, ariaLabel: name });
  const form = el(
    "form.toolbar",
    { role: "search", onsubmit: apply, onchange: (event) => event.target.name !== "text" && apply(event) },
    el("input.wide", { type: "search", name: "text", id: "text", value: values.text, "aria-label": "Words", placeholder: "Filter by words, or #id" }),
    menu("kind", KINDS, "any kind"),
    menu("provenance", PROVENANCES, "any source"),
    menu("state", STATES, "active"),
    tick("pinned", "Pinned", values.pinned),
    tick("stale", "Stale", values.stale),
  );
  return form;
}

function card(note) {
  const revoked = note.state === "revoked" && note.history.findLast((each) => each.event === "revoked");
  const facts = [
    `${note.priority} priority`,
    `${note.scope} scope`,
    note.agent && `by ${note.agent}`,
    el("time", { title: moment(note.created) }, ago(note.created)),
    ...note.tags.map((tag) => el("a", { href: href("memory", { tag }) }, tag)),
    ...note.anchors.map((anchor) => el("code", {}, anchor)),
    note.superseded_by && el("a", { href: href("memory", { note_id: note.superseded_by }) }, `superseded by #${note.superseded_by}`),
  ];
  const badges = [
    badge(note.kind, "accent"),
    badge(note.provenance, note.provenance === "human" ? "good" : "plain"),
    note.pinned && badge("pinned", "good"),
    note.stale.length > 0 && badge("stale", "warn"),
    note.flag && badge("flagged", "warn"),
    note.state !== "active" && badge(note.state, revoked ? "bad" : "plain"),
  ];
  const deliveries = el("a.end", { href: href("timeline", { note_id: note.id }) }, "Deliveries");
  return el(
    "article.card.note",
    { id: `note-${note.id}` },
    el("h2", {}, el("span.muted", {}, `#${note.id}`), el("span", {}, note.shown_title), el("span.end", {}, badges)),
    note.content.trim() !== note.shown_title && el("pre.plain", {}, note.content),
    note.stale.length > 0 && notice(`Since it was written, ${note.stale.join("; ")}.`),
    note.flag && notice(`Flagged for you, since ${note.flag}`),
    revoked && notice(`Revoked: ${revoked.reason}`, "plain"),
    el("ul.facts", {}, facts.filter(Boolean).map((fact) => el("li", {}, fact))),
    el("details", {}, el("summary", {}, "History"), el("ul.history", {}, note.history.map(historyEntry))),
    el("div.actions", {}, actionsFor(note).map((action) => button(note, action)), deliveries),
  );
}

function historyEntry({ at, event, actor, reason, other_note: other }) {
  return el("li", {}, `${moment(at)}: ${spaced(event)} by ${actor}`, other && ` (#${other})`, reason && `: ${reason}`);
}

function button(note, [name, label, act]) {
  async function onclick() {
    const reply = await act().catch((error) => error);
    if (!reply) return;
    announce(reply.message);
    const { view, values } = currentRoute();
    // A note that is shown alone gives way to its successor.
    if (view === "memory") go(view, { ...values, note_id: values.note_id && (reply.note_id ?? values.note_id) });
  }
  return el("button", { id: `${name}-${note.id}`, onclick }, label);
}
