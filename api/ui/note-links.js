// Links from other views to notes.

import { el } from "./dom.js";
import { href } from "./route.js";

export const noteLink = (id, text) => el("a", { href: href("memory", { note_id: id }) }, text);

/** The index lines that a reply has for the notes on its code. */
export function notesOnCode(lines) {
  function row(line) {
    const [, id, rest] = line.match(/^\[#(\d+)\](.*)/s) ?? [];
    return el("li", {}, id ? [noteLink(id, `Note #${id}`), rest] : line);
  }
  return lines.length > 0 && el("ul.notice.plain", { "aria-label": "Notes on this code" }, lines.map(row));
}
