// What a person can do to a note. Each action resolves to the API's reply, or to null if it was cancelled.

import { post } from "./api.js";
import { el } from "./dom.js";
import { ask, choice, field, tick } from "./widgets.js";

export const KINDS = ["directive", "gotcha", "operational", "task", "finding", "reference", "decision"];
const PRIORITIES = ["high", "medium", "low"];

/** Each has a name that stays the same when its label changes. */
export function actionsFor(note) {
  const change = (route, more) => post(route, { note_id: note.id, actor: "human", ...more });
  if (note.state !== "active") return [["standing", "Reinstate", () => change("reinstate")]];
  return [
    ["edit", "Edit", () => edit(note, change)],
    ["pin", note.pinned ? "Unpin" : "Pin", () => change("pin", { pinned: !note.pinned })],
    note.provenance !== "human" && ["promote", "Promote to human", () => promote(note, change)],
    note.stale.length > 0 && note.anchors.length > 0 && ["confirm", "Still holds", () => change("anchor", { anchors: note.anchors })],
    note.flag && ["keep", "Keep it", () => change("reinstate")],
    ["standing", "Revoke", () => revoke(note, change)],
  ].filter(Boolean);
}

function edit(note, change) {
  const body = el("textarea", { rows: 9, required: true, autofocus: true, name: "content" }, note.content);
  // A text area changes line ends, which must not count as a new body.
  const untouched = body.value;
  const fields = [
    field("Title", el("input", { name: "title", value: note.title, placeholder: "The first line serves" })),
    field("Body", body),
    el(
      "div.toolbar",
      {},
      field("Kind", choice("kind", KINDS, note.kind)),
      field("Priority", choice("priority", PRIORITIES, note.priority)),
      field("Tags", el("input", { name: "tags", value: note.tags.join(", ") })),
    ),
    tick("allow_sensitive", "Allow sensitive text, which looks like a secret"),
    el("p.muted", {}, "A new body is saved as your own note, which supersedes this one."),
  ];
  const save = (given) => change("notes/edit", { ...given, tags: [given.tags], content: body.value === untouched ? null : body.value });
  return ask(`Edit note #${note.id}`, fields, "Save", save);
}

function promote(note, change) {
  const warning = el("p", {}, "Agents will take it as confirmed by you, and can no longer retire it. This cannot be undone.");
  return ask(`Promote note #${note.id}`, warning, "Promote", async () => {
    // Provenance rises one step at a time.
    if (note.provenance === "auto") note.provenance = (await change("promote", { to: "agent" })).provenance;
    return change("promote", { to: "human" });
  });
}

function revoke(note, change) {
  const reason = field("Why is it wrong? Agents see this in its place.", el("input", { name: "reason", required: true }));
  return ask(`Revoke note #${note.id}`, reason, "Revoke", (given) => change("revoke", given));
}
