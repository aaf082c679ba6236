// Preview: what an agent would be given at some moment, and why each other note stays quiet.

import { get, post } from "./api.js";
import { el } from "./dom.js";
import { number, plainReason } from "./format.js";
import { noteLink } from "./note-links.js";
import { toolbar } from "./toolbar.js";
import { choice, empty, panel } from "./widgets.js";

const MOST_LISTED = 200;

// Each moment: its label, what it needs to be told, and the arguments that describe it.
const MOMENTS = {
  "": ["A session starts", "", () => ({ events: ["session-start"] })],
  compaction: ["After a compaction", "", () => ({ events: ["session-start", "post-compaction"] })],
  prompt: ["A prompt is sent", "The prompt", (prompt) => ({ prompt })],
  file: ["A file is read or edited", "The file's path", (path) => ({ file_paths: [path] })],
  command: ["A command is run", "The command", (command) => ({ command })],
};

export const previewView = { tab: "memory", toolbar: momentForm, content };

function momentForm() {
  return toolbar("preview", [
    choice(
      { name: "moment", id: "moment", "aria-label": "Moment" },
      Object.entries(MOMENTS).map(([name, [label]]) => [name, label]),
    ),
    el("input.wide", { name: "subject", id: "subject", "data-lead": true, hidden: true }),
    el("button.primary", { id: "show" }, "Preview"),
  ]);
}

async function content({ moment = "", subject = "" }, { form }) {
  const [, needed, describe] = MOMENTS[Object.hasOwn(MOMENTS, moment) ? moment : ""];
  Object.assign(form.elements.subject, { hidden: !needed, placeholder: needed, ariaLabel: needed });
  if (needed && !subject.trim()) return empty(`Give ${needed.toLowerCase()} above.`);
  if (!(await get("notes", { limit: 1 })).total) return empty("There is no active note, so none would arrive.");

  const { text, delivered, quiet } = await post("trigger/test", describe(subject));
  return [
    el("p.muted", {}, "This is what a session that has had no notes yet would get. Nothing is delivered or recorded."),
    delivered.length
      ? verdicts("Would arrive", delivered, el("pre.delivered", {}, text))
      : empty("No note would arrive."),
    quiet.length > 0 && verdicts("Would stay quiet", quiet.toReversed()),
  ];
}

function verdicts(title, notes, footer) {
  const row = ({ note_id: id, title, reason }) =>
    el("li", {}, noteLink(id, `#${id} ${title}`), el("p.muted", {}, plainReason(reason)));
  const rest = notes.length > MOST_LISTED && el("p.muted", {}, `And ${number(notes.length - MOST_LISTED)} older ones.`);
  return panel(
    [title, el("span.muted", {}, number(notes.length))],
    el("ul.places", {}, notes.slice(0, MOST_LISTED).map(row)),
    rest,
    footer,
  );
}
