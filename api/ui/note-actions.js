// What a person can do to a note. Each action resolves to the API's reply, or to null if it was cancelled.

import { get, post } from "./api.js";
import { ask } from "./dialog.js";
import { el } from "./dom.js";
import { editNote } from "./note-editor.js";
import { field } from "./widgets.js";

/** It is refused if the note is no longer as the person saw it. */
const change = (note, route, more) => post(route, { note_id: note.id, ...more }, note.version);

/** Each has a name that stays the same when its label changes. */
export function actionsFor(note) {
  const erasing = ["erase", "Erase", () => erase(note)];
  const sharing = note.shared ? ["sharing", "Unshare", () => unshare(note)] : ["sharing", "Share", () => share(note)];
  const restoring =
    note.state === "done"
      ? ["done", "Reopen", () => change(note, "done", { done: false })]
      : ["standing", "Reinstate", () => change(note, "reinstate")];
  if (note.state !== "active") return [restoring, note.shared && sharing, erasing].filter(Boolean);
  return [
    ["edit", "Edit", () => editNote(note)],
    note.kind === "task" && ["done", "Mark done", () => change(note, "done")],
    note.stale.length > 0 && ["confirm", "Still holds", () => confirm(note)],
    note.flag && ["keep", "Keep it", () => change(note, "reinstate")],
    ["pin", note.pinned ? "Unpin" : "Pin", () => change(note, "pin", { pinned: !note.pinned })],
    !note.shared && note.provenance !== "human" && ["promote", "Promote to human", () => promote(note)],
    sharing,
    ["standing", "Revoke", () => revoke(note)],
    erasing,
  ].filter(Boolean);
}

export function removeAnchor(note, name) {
  const text = el(
    "p",
    {},
    "The note will no longer arrive with ",
    el("code", {}, name),
    ", or be marked when that changes.",
  );
  const remove = async () => ({
    ...(await change(note, "notes/edit", { anchors: note.anchors.filter((each) => each !== name) })),
    message: `Removed the anchor ${name}.`,
  });
  return ask(`Remove an anchor of note #${note.id}`, text, "Remove", remove);
}

/** A person must not vouch for a change that they have not been shown. */
async function confirm(note) {
  const [current] = (await get("notes", { note_id: note.id })).notes;
  const seen = (each) => JSON.stringify([each.stale, each.stale_causes.map((cause) => cause.diff)]);
  if (current?.version === note.version && seen(current) !== seen(note))
    throw new Error(`The code of note #${note.id} has changed again. Look at it once more.`);
  return change(note, "notes/confirm");
}

function promote(note) {
  const warning = el(
    "p",
    {},
    "Agents will take it as confirmed by you, and can no longer retire it. This cannot be undone.",
  );
  return ask(`Promote note #${note.id}`, warning, "Promote", async () => {
    // Provenance rises one step at a time.
    if (note.provenance === "auto") {
      await change(note, "promote", { to: "agent" });
      [note] = (await get("notes", { note_id: note.id })).notes;
    }
    return change(note, "promote", { to: "human" });
  });
}

function share(note) {
  const text = el(
    "p",
    {},
    "It becomes a Markdown file in ",
    el("code", {}, ".vectr/notes"),
    ", in plain text even if your memory is encrypted. Once you commit and push that, everyone who has the repository gets the note, as the repository's word.",
  );
  return ask(`Share note #${note.id}`, text, "Share", () => post("share", { note_ids: [note.id] }, note.version));
}

function unshare(note) {
  const text = el(
    "p",
    {},
    "It becomes private, and ",
    el("code", {}, note.shared_file),
    " is removed. Once you commit and push that, the team loses the note.",
  );
  return ask(`Unshare note #${note.id}`, text, "Unshare", () => post("unshare", { note_ids: [note.id] }, note.version));
}

function revoke(note) {
  const reason = field(
    "Why is it wrong? Agents see this in its place.",
    el("input", { name: "reason", required: true }),
  );
  return ask(`Revoke note #${note.id}`, reason, "Revoke", (given) => change(note, "revoke", given));
}

function erase(note) {
  const text = [
    el("p", {}, el("strong", {}, note.shown_title)),
    el(
      "p",
      {},
      "It is erased from the disk, with its deliveries in the timeline. This cannot be undone. To warn agents that it is wrong, revoke it instead.",
    ),
    note.shared &&
      el(
        "p",
        {},
        "Its file ",
        el("code", {}, note.shared_file),
        " is removed too. Once you commit and push that, the team loses the note.",
      ),
  ];
  return ask(`Erase note #${note.id}`, text, "Erase", () => change(note, "forget"), { isDangerous: true });
}
