// One note: what it says, when it arrives, and the buttons that change it.

import { el } from "./dom.js";
import { ago, moment, spaced } from "./format.js";
import { actionsFor, removeAnchor } from "./note-actions.js";
import { arrivalText } from "./note-editor.js";
import { noteLink } from "./note-links.js";
import { href } from "./route.js";
import { announce, badge, notice } from "./widgets.js";

const ACTORS = { human: "a person", agent: "an agent", system: "Vectr" };
const OBSTACLES = { expired: "triggers expired", "other branch": "other branch" };
const EVENTS = { done: "marked done", checked: "said to still hold", superseded_post_hoc: "superseded" };

/** `filters` are those of the list. `onChange` gets the note and the id of the one that now stands for it. */
export function noteCard(note, filters, onChange) {
  /** Runs an action, and no other on this note until the card is drawn again. */
  async function perform(act) {
    if (card.ariaBusy) return;
    card.ariaBusy = "true";
    const outcome = await act().catch((error) => error);
    if (outcome) announce(outcome.message);
    // Even after a cancelled dialog, since that may have found the note changed.
    await onChange(note, outcome?.note_id ?? note.id).catch((error) => outcome || announce(error.message));
    card.ariaBusy = null;
  }

  const button = ([name, label, act]) => el("button", { id: `${name}-${note.id}`, onclick: () => perform(act) }, label);
  const revoked = note.state === "revoked" && note.history.findLast((each) => each.event === "revoked");
  const card = el(
    "article.card.note",
    { id: `note-${note.id}`, tabindex: -1, "data-id": note.id, "data-version": note.version, "data-state": note.state },
    el(
      "h2",
      {},
      el("span.muted", {}, `#${note.id}`),
      el("span.title", {}, note.shown_title),
      el("span.end", {}, badges(note)),
    ),
    note.content.trim() !== note.shown_title && el("pre.plain", {}, note.content),
    staleness(note),
    note.flag && notice(`Flagged for you, since ${note.flag}`),
    revoked && notice(`Revoked: ${revoked.reason}`, "plain"),
    note.arrival && el("p.arrival", {}, arrivalText(note.arrival)),
    el(
      "ul.facts",
      {},
      facts(note, filters, perform).map((fact) => el("li", {}, fact)),
    ),
    el(
      "details",
      { id: `history-${note.id}` },
      el("summary", {}, "History"),
      el("ul.history", {}, note.history.map(historyEntry)),
    ),
    el(
      "div.actions",
      {},
      actionsFor(note).map(button),
      el("a.end", { href: href("timeline", { note_id: note.id }) }, "Deliveries"),
    ),
  );
  return card;
}

function badges(note) {
  return [
    badge(note.kind, "accent"),
    note.shared ? badge("shared", "good") : badge(note.provenance, note.provenance === "human" ? "good" : "plain"),
    note.pinned && badge("pinned", "good"),
    note.stale.length > 0 && badge("stale", "warn"),
    note.flag && badge("flagged", "warn"),
    note.arrival?.obstacle && badge(OBSTACLES[note.arrival.obstacle], "warn"),
    note.state !== "active" && badge(note.state, note.state === "revoked" ? "bad" : "plain"),
  ];
}

/** What has changed in its code, and by which commit, so that a person can judge whether it still holds. */
function staleness({ stale, stale_causes: causes }) {
  const others = stale.slice(causes.length);
  return [
    causes.map(({ change, explanation, diff }) => [
      notice(`Since it was written, ${change}. ${explanation}`),
      diff && diffBlock(diff),
    ]),
    others.length > 0 && notice(`Also, ${others.join("; ")}.`),
  ];
}

function diffBlock(diff) {
  const tones = { "+": "good", "-": "bad", "@": "muted" };
  return el(
    "pre.diff",
    { tabindex: 0, "aria-label": "What changed" },
    diff
      .trimEnd()
      .split("\n")
      .map((line) => el("span", { class: tones[line[0]] }, line, "\n")),
  );
}

function facts(note, filters, perform) {
  function tagLink(tag) {
    const tags = new Set([...(filters.tag?.split(",") ?? []), tag]);
    return el(
      "a.tag",
      { href: href("memory", { ...filters, note_id: null, offset: null, tag: [...tags].join(",") }) },
      tag,
    );
  }
  function anchor(name) {
    const label = `Remove the anchor ${name}`;
    const remove = el(
      "button.link.remove",
      { "aria-label": label, title: label, onclick: () => perform(() => removeAnchor(note, name)) },
      "×",
    );
    return [el("code", {}, name), note.state === "active" && remove];
  }
  return [
    `${note.priority} priority`,
    note.agent && `by ${note.agent}`,
    el("time", { title: moment(note.created) }, ago(note.created)),
    ...note.tags.map(tagLink),
    ...note.anchors.map(anchor),
    note.shared && ["kept in ", el("code", {}, note.shared_file)],
    note.superseded_by && noteLink(note.superseded_by, `superseded by #${note.superseded_by}`),
  ].filter(Boolean);
}

function historyEntry({ at, event, actor, reason, other_note: other }) {
  return el(
    "li",
    {},
    `${moment(at)}: ${EVENTS[event] ?? spaced(event)} by ${ACTORS[actor] ?? actor}`,
    other && ` (#${other})`,
    reason && `: ${reason}`,
  );
}
