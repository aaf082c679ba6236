// Memory: the notes, filtered and in pages.

import { get } from "./api.js";
import { el, show } from "./dom.js";
import { counted } from "./format.js";
import { noteCard } from "./note-card.js";
import { KINDS, addNote } from "./note-editor.js";
import { go, href } from "./route.js";
import { toolbar } from "./toolbar.js";
import { announce, choice, empty, introduction, pager, tick } from "./widgets.js";

const PAGE = 20;
const STATES = ["done", "revoked", "superseded", "expired", "all"];
const PROVENANCES = ["human", "user-stated", "agent", "auto", ["repository", "shared"]];

export const memoryView = { toolbar: filterForm, content };

function filterForm() {
  const menu = (name, label, blank, options) =>
    choice({ name, id: `filter-${name}`, "aria-label": label }, [["", blank], ...options]);
  function toValues(fields) {
    const id = fields.text.match(/^\s*#(\d+)\s*$/)?.[1];
    return id ? { note_id: id } : fields;
  }
  const controls = [
    el("input.wide", {
      type: "search",
      name: "text",
      id: "text",
      "data-lead": true,
      "aria-label": "Words",
      placeholder: "Filter by words, or #id",
    }),
    el("input", { type: "hidden", name: "tag" }),
    menu("kind", "Kind", "any kind", KINDS),
    menu("provenance", "Source", "any source", PROVENANCES),
    menu("state", "State", "active", STATES),
    tick("pinned", "Pinned"),
    tick("stale", "Stale"),
    el("button", { id: "filter" }, "Filter"),
  ];
  return toolbar("memory", controls, toValues);
}

async function add() {
  const reply = await addNote();
  if (!reply) return;
  announce(reply.message);
  go("memory", {});
}

async function content(values) {
  const load = () => get("notes", { ...values, limit: PAGE });
  const { notes, total, problems } = await load();
  const isFiltered = Object.keys(values).some((name) => name !== "offset");
  const addButton = el("button.primary", { id: "add", onclick: add }, "Add a note");
  if (!total && !isFiltered)
    return [fileProblems(problems), firstStep(addButton, (await get("notes", { state: "all", limit: 1 })).total)];

  const count = el("span", { id: "count" }, counted(total, "note"));
  const list = el("div.stack");

  /** Each card stays where it is, even if its note no longer passes the filters, so none slides under the pointer. */
  async function refresh(changed, successorId) {
    const page = await load();
    count.textContent = counted(page.total, "note");
    const current = async (id) =>
      page.notes.find((note) => note.id === id) ?? (await get("notes", { note_id: id })).notes[0];
    async function update(card) {
      const isChanged = Number(card.dataset.id) === changed.id;
      const id = isChanged ? successorId : Number(card.dataset.id);
      const note = await current(id);
      if (isChanged || note?.version !== card.dataset.version)
        replaceCard(card, note ? noteCard(note, values, refresh) : erasedCard(id));
    }
    await Promise.all([...list.querySelectorAll("[data-id]")].map(update));
  }

  show(
    list,
    notes.map((note) => noteCard(note, values, refresh)),
  );
  const clear = isFiltered && el("a", { href: href("memory") }, "Clear filters");
  const preview = el("a.button.end", { href: href("preview") }, "Preview deliveries");
  return [
    fileProblems(problems),
    el(
      "div.toolbar",
      {},
      el("p.muted", {}, count, values.note_id && ` numbered ${values.note_id}`),
      tagFilters(values),
      clear,
      preview,
      addButton,
    ),
    total ? list : empty("No note passes these filters."),
    pager("memory", values, { size: PAGE, total, labels: ["Newer", "Older"] }),
  ];
}

function firstStep(addButton, retired) {
  return introduction(
    retired ? "No active notes" : "No notes yet",
    el(
      "p",
      {},
      "A note is something that your agents should know without being told again: a rule, a trap in some file, how to run the tests. It reaches them by itself when it applies, and is marked when its code changes.",
    ),
    el("p", {}, "Write the first one here, or tell your agent to remember something."),
    el(
      "div.actions",
      {},
      addButton,
      retired > 0 && el("a", { href: href("memory", { state: "all" }) }, `Show ${counted(retired, "retired note")}`),
    ),
  );
}

function fileProblems(problems) {
  const row = (problem) => el("li", {}, problem);
  return (
    problems.length > 0 &&
    el("ul.notice.warn.problems", { "aria-label": "Problems with shared notes' files" }, problems.map(row))
  );
}

function tagFilters(values) {
  const tags = values.tag?.split(",") ?? [];
  const without = (tag) =>
    href("memory", { ...values, offset: null, tag: tags.filter((each) => each !== tag).join(",") });
  return tags.map((tag) =>
    el("a.badge.accent", { href: without(tag), "aria-label": `Remove the filter on the tag ${tag}` }, `${tag} ×`),
  );
}

const erasedCard = (id) => el("article.card.note", { id: `note-${id}`, tabindex: -1 }, empty(`Note #${id} is erased.`));

/** The new card is no shorter, and has the focus if the old one had. */
function replaceCard(card, replacement) {
  const focused = card.contains(document.activeElement) && document.activeElement;
  replacement.style.minHeight = `${card.offsetHeight}px`;
  card.replaceWith(replacement);
  if (focused) (document.getElementById(focused.id || "-") ?? replacement).focus({ preventScroll: true });
}
