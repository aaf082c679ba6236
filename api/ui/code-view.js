// Code: a symbol, the lines around one line, or a whole file.

import { post } from "./api.js";
import { el } from "./dom.js";
import { codeBlock } from "./highlight.js";
import { notesOnCode } from "./note-links.js";
import { codeHref } from "./places.js";
import { empty, notice, panel } from "./widgets.js";
import { shownPath } from "./workspace.js";

const LINES_AROUND = 20;

export const codeView = { tab: "search", content };

async function content({ id, line }) {
  if (!id) return empty("No code is named in this address.");
  const { results, notes } = await post("fetch", { ids: [widened(id)] });
  const [excerpt] = results;
  if (!excerpt.found) return notice(`${id} cannot be shown: ${excerpt.detail}.`);

  const first = parseInt(excerpt.lines, 10);
  const code = codeBlock(excerpt.content, first, { pointed: Number(line) });
  code.querySelector(".pointed")?.setAttribute("data-reveal", "");
  const path = shownPath(excerpt.file_path);
  const title = [
    excerpt.symbol && el("code", {}, excerpt.symbol),
    el("span.path", {}, `${path}:${excerpt.lines}`),
    id !== path && el("a.end", { href: codeHref(path, line ?? first) }, "Whole file"),
  ];
  return [
    excerpt.reason && notice("This file has changed lately, so its lines may have moved."),
    notesOnCode(notes),
    panel(title, code),
    excerpt.next_id && el("nav.pager", {}, el("a.button", { href: codeHref(excerpt.next_id, line) }, "Next lines")),
  ];
}

/** One line alone says little. */
function widened(id) {
  const [, path, first, last = first] = id.match(/^(.*):(\d+)(?:-(\d+))?$/s) ?? [];
  if (!path || first !== last) return id;
  return `${path}:${Math.max(1, first - LINES_AROUND)}-${Number(first) + LINES_AROUND}`;
}
