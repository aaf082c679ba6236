// Writing a note, with a preview of when and how it would be delivered.

import { get, post } from "./api.js";
import { ask } from "./dialog.js";
import { el, show } from "./dom.js";
import { counted } from "./format.js";
import { triggerList } from "./trigger-list.js";
import { choice, field, notice, tick } from "./widgets.js";

const KIND_LABELS = {
  directive: "directive: a standing rule",
  gotcha: "gotcha: a trap in some file",
  operational: "operational: how to build or run",
  task: "task: work that is open",
  finding: "finding: something learned",
  reference: "reference: where to look",
  decision: "decision: what was chosen, and why",
};
const SCOPE_LABELS = {
  workspace: "everywhere",
  repo: "everywhere",
  branch: "on one branch",
  "path-subtree": "under its anchors' folders",
  session: "in the session that saved it",
};
const OBSTACLES = { expired: "Its triggers have all expired.", "other branch": "That is not the branch you are on." };
const PRIORITIES = ["high", "medium", "low"];
const PREVIEW_DELAY_MS = 300;
const UNSAVED_ID = /^\[#?0\]/m;
const BLANK = {
  title: "",
  content: "",
  kind: "directive",
  priority: "medium",
  scope: "workspace",
  tags: [],
  anchors: [],
  triggers: [],
};

export const KINDS = Object.keys(KIND_LABELS);

export function arrivalText({ occasions, limit, obstacle }) {
  const when = occasions.length ? `Arrives ${occasions.join("; or ")}.` : "Arrives only when an agent asks for it.";
  return [when, limit && ` Applies ${limit}.`, obstacle && [" ", el("strong", {}, OBSTACLES[obstacle])]];
}

export function addNote() {
  const form = noteForm(BLANK, () => form.read());
  return ask("Add a note", form.fields, "Save", () => post("notes/add", form.read()));
}

/** Only the fields that were changed are saved, so the others may have been changed elsewhere. */
export function editNote(note) {
  let base = note;
  const request = () => ({ note_id: base.id, ...form.changes() });
  const form = noteForm(note, request);
  async function save() {
    try {
      return await (base.state === "active"
        ? post("notes/edit", request(), base.version)
        : post("notes/add", form.read()));
    } catch (error) {
      if (error.code !== "note_changed" && error.code !== "note_not_found") throw error;
      base = await latestVersion(base.id);
      throw Object.assign(error, { details: conflict(base) });
    }
  }
  return ask(`Edit note #${note.id}`, form.fields, "Save", save);
}

/** The note, or the last of its successors. */
async function latestVersion(id, seen = []) {
  const [note] = (await get("notes", { note_id: id })).notes;
  if (!note) return { id, state: "erased" };
  const next = note.superseded_by;
  return next && !seen.includes(next) ? latestVersion(next, [...seen, id]) : note;
}

function conflict(current) {
  if (current.state !== "active")
    return el("p", {}, `Note #${current.id} is ${current.state}. Save again to keep your text as a new note.`);
  const labels = [current.kind, `${current.priority} priority`, ...current.tags, ...current.anchors].join(" · ");
  return el(
    "div.conflict.stack",
    {},
    el(
      "p",
      {},
      `This is note #${current.id} now. Take over what you want of it, and save again: only the fields that you changed replace its own.`,
    ),
    el(
      "blockquote",
      {},
      current.title && el("strong", {}, current.title),
      el("pre.plain", {}, current.content),
      el("p.muted", {}, labels, ". ", arrivalText(current.arrival)),
    ),
  );
}

/** `previewed` gives what to ask the preview for. */
function noteForm(note, previewed) {
  const title = el("input", { name: "title", value: note.title, placeholder: "The first line serves" });
  const body = el("textarea", { name: "content", rows: 5, required: true, autofocus: true }, note.content);
  body.selectionStart = body.value.length;
  const kind = choice({ name: "kind", onchange: followKind }, Object.entries(KIND_LABELS), note.kind);
  const priority = choice({ name: "priority" }, PRIORITIES, note.priority);
  const scope = scopeMenu(note);
  const tags = el("input", { name: "tags", value: note.tags.join(", "), placeholder: "With commas between them" });
  const anchors = el(
    "textarea",
    { name: "anchors", rows: 2, placeholder: "src/cart.py\nsrc/cart.py::Cart.total" },
    note.anchors.join("\n"),
  );
  const triggers = triggerList(note.triggers);
  const sensitive = tick("allow_sensitive", "Save it even if it looks like a secret");
  const preview = el("div.preview.stack", { "aria-live": "polite" });

  const read = () => ({
    title: title.value,
    content: body.value,
    kind: kind.value,
    priority: priority.value,
    scope: scope.value,
    tags: [tags.value],
    anchors: anchors.value
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean),
    triggers: triggers.read(),
    allow_sensitive: sensitive.control.checked,
  });
  // Compared with the form's own first state, since a text area changes line ends.
  const untouched = read();
  const changes = () =>
    Object.fromEntries(
      Object.entries(read()).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(untouched[name])),
    );

  // A task belongs to its branch, and what was a task should not go on doing so.
  let wasTask = note.kind === "task";
  function followKind() {
    const isTask = kind.value === "task";
    if (isTask && !note.shared && scope.selectedIndex === 0) scope.value = "branch";
    else if (wasTask && scope.value === "branch") scope.selectedIndex = 0;
    wasTask = isTask;
  }

  let latest;
  function schedulePreview() {
    clearTimeout(latest);
    const timer = (latest = setTimeout(async () => {
      if (!preview.isConnected) return;
      const shown = body.value.trim()
        ? await previewOf(previewed())
        : el("p.muted", {}, "As you write, this shows when the note would arrive, and what an agent would read.");
      if (timer === latest) show(preview, shown);
    }, PREVIEW_DELAY_MS));
  }
  schedulePreview();

  const controls = el(
    "div.stack",
    { oninput: schedulePreview, onchange: schedulePreview },
    field(textLabel(note), body),
    el("div.toolbar", {}, field("Title", title), field("Tags", tags)),
    field("Kind", kind),
    el("div.toolbar", {}, field("Priority", priority), field("Applies", scope)),
    field("Anchors: the files or symbols that it is about, one a line", anchors),
    triggers.element,
    sensitive,
  );
  const fields = el("div.editor", {}, controls, preview);
  return { fields, read, changes };
}

function textLabel(note) {
  if (note.shared) return `Text. Your changes are written to ${note.shared_file}`;
  return note.id ? "Text. A new one is saved as your own note, which supersedes this one" : "Text";
}

function scopeMenu(note) {
  const scopes = [
    note.scope === "repo" ? "repo" : "workspace",
    !note.shared && "branch",
    "path-subtree",
    note.scope === "session" && "session",
  ];
  const label = (scope) =>
    scope === "branch" && note.scope === "branch" ? `on branch ${note.branch}` : SCOPE_LABELS[scope];
  return choice(
    { name: "scope" },
    scopes.filter(Boolean).map((scope) => [scope, label(scope)]),
    note.scope,
  );
}

async function previewOf(fields) {
  try {
    const { arrival, text, tokens, warnings } = await post("notes/preview", fields);
    return [
      warnings.map((warning) => notice(warning)),
      el("p.arrival", {}, arrivalText(arrival)),
      text && [
        el("h3", {}, `What an agent would be shown, about ${counted(tokens, "token")}`),
        el("pre.delivered", {}, text.replace(UNSAVED_ID, "[new]")),
      ],
    ];
  } catch (error) {
    return notice(error.message);
  }
}
