// What was delivered to agents, why, and at what cost.

import { get } from "./api.js";
import { el } from "./dom.js";
import { counted, moment, plainReason } from "./format.js";
import { noteLink } from "./note-links.js";
import { codeHref } from "./places.js";
import { href } from "./route.js";
import { setOptions, toolbar } from "./toolbar.js";
import { badge, bar, choice, empty, introduction, pager } from "./widgets.js";

const PAGE = 20;
const SURFACES = {
  "session-start": "at a session's start",
  "subagent-start": "at a subagent's start",
  "user-prompt-submit": "with a prompt",
  "pre-tool-use": "before a tool ran",
  "post-tool-use": "after a tool ran",
  "beside-code": "beside code in a reply",
  proxy: "through the proxy",
  recall: "with a recall",
};

export const timelineView = { toolbar: filterForm, content };

const tokensOf = (entries) =>
  counted(
    entries.reduce((sum, entry) => sum + entry.tokens, 0),
    "token",
  );

function filterForm() {
  const session = choice({ name: "session", id: "session", "aria-label": "Session" }, [["", "all sessions"]]);
  return toolbar("timeline", [session, el("input", { type: "hidden", name: "note_id" })]);
}

async function content(values, { form }) {
  const { deliveries: entries, total, sessions } = await get("timeline", { ...values, whole: true, limit: PAGE });
  const isFiltered = Boolean(values.note_id || values.session);
  setOptions(form.elements.session, sessions);
  form.hidden = !total && !isFiltered;
  if (form.hidden) return firstStep();

  const largest = Math.max(0, ...entries.map((entry) => entry.tokens));
  const deliveries = Map.groupBy(entries, (entry) => `${entry.at} ${entry.session}`).values();
  const summary = [
    counted(total, "delivery", "deliveries"),
    values.note_id && ` of note #${values.note_id}`,
    `, ${tokensOf(entries)}`,
    total > PAGE && " on this page",
  ];
  return [
    el("p.muted", {}, summary, isFiltered && [" · ", el("a", { href: href("timeline") }, "Show all")]),
    total
      ? el(
          "ol.timeline",
          {},
          [...deliveries].map((each) => delivery(each.reverse(), largest, values)),
        )
      : empty("No delivery passes these filters."),
    pager("timeline", values, { size: PAGE, total, labels: ["Newer", "Older"] }),
  ];
}

function firstStep() {
  return introduction(
    "Nothing has been delivered yet",
    el(
      "p",
      {},
      "Here you see what Vectr gave your agents unasked: each note or place in the code, when it came, why, and what it cost.",
    ),
    el("p", {}, "To see one, add a note of the kind “directive”, and start a new conversation in your editor."),
    el("div.actions", {}, el("a.button", { href: href("memory") }, "Go to the notes")),
  );
}

function delivery(entries, largest, values) {
  const [{ at, surface, session, after_compaction: isAfterCompaction }] = entries;
  const row = (entry) =>
    el(
      "li",
      {},
      el("div", {}, subject(entry), el("p.muted", {}, plainReason(entry.why))),
      bar(entry.tokens, largest, "Tokens"),
      el("span", {}, String(entry.tokens)),
    );
  const occasion = badge(isAfterCompaction ? "after a compaction" : (SURFACES[surface] ?? surface), "accent");
  const receiver = session
    ? el("a.path", { href: href("timeline", { note_id: values.note_id, session }) }, `session ${session}`)
    : el("span.path", {}, "no session");
  const texts = entries.map((entry) => entry.text).filter(Boolean);
  return el(
    "li.card",
    {},
    el("h2", {}, el("time", {}, moment(at)), occasion, receiver, el("span.end", {}, tokensOf(entries))),
    el("ul", {}, entries.map(row)),
    texts.length > 0 &&
      el(
        "details",
        { id: `shown-${at}` },
        el("summary", {}, "What the agent was shown"),
        el("pre.delivered", {}, texts.join("\n\n")),
      ),
  );
}

function subject({ place, note_id: id, title }) {
  if (!place) return noteLink(id, `#${id} ${title}`);
  // A path with odd characters is in quotes.
  const [, path, line] = place.match(/^([^"]+?):(\d+)(?: |$)/) ?? [];
  return el("a.path", { href: Boolean(path) && codeHref(`${path}:${line}`, line) }, place);
}
