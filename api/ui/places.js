// Places in the code: links to their code and to their graph, and lists of them.

import { el } from "./dom.js";
import { number } from "./format.js";
import { go, href } from "./route.js";
import { badge, offsetOf, pager, panel, range } from "./widgets.js";
import { shownPath } from "./workspace.js";

const FIRST_ENTRIES = 12;
const PAGE = 100;
// These kinds of place are no symbols, and so have no graph.
const NOT_SYMBOLS = ["file", "line", "section", "import", "external", "ambiguous"];

export const where = (file, line) => (line ? `${shownPath(file)}:${line}` : shownPath(file));

/** What the API knows one symbol by, whatever namesakes it has. */
export const symbolId = ({ id, name, kind }) => (kind === "route" ? name : `${shownPath(id)}::${name}`);
export const isSymbol = (place) => Boolean(place.id) && !NOT_SYMBOLS.includes(place.kind);

export const graphHref = (place) => href("graph", { name: symbolId(place) });
export const codeHref = (id, line) => href("code", { id: shownPath(id), line });
export const lineLink = (file, line) => el("a.path", { href: codeHref(where(file, line), line) }, where(file, line));

/** Its name, which leads to its graph, and its line, which leads to its code. */
export function placeLinks(place) {
  const name = isSymbol(place)
    ? el("a", { href: graphHref(place) }, el("code", {}, place.name))
    : el("code", {}, place.name);
  return [name, place.id && el("a.path", { href: codeHref(place.id, place.line) }, where(place.file_path, place.line))];
}

export const placeRow = (heading, code) =>
  el("li", {}, el("div.heading", {}, heading), code && el("code.excerpt", {}, code));
export const mentionRow = ({ file_path: file, line, text }) => placeRow(lineLink(file, line), text);

export function certainty({ dynamic, resolved }) {
  if (dynamic) return badge("seen at run time");
  return !resolved && badge("by name only");
}

/** The API pages all the lists of a reply together. At first only the start of each is shown. */
export const listWindow = (values) => ({ limit: values.all ? PAGE : FIRST_ENTRIES, offset: offsetOf(values) });

export function listTitle(title, count, total, values) {
  const part = count ? range(offsetOf(values), count, total) : `${number(total)}, on earlier pages`;
  return [title, el("span.muted", {}, count < total ? part : number(total))];
}

/** Nothing, if the whole list is empty. */
export function placeList(title, rows, total, values, lead) {
  return (
    total > 0 && panel(listTitle(title, rows.length, total, values), lead, rows.length > 0 && el("ul.places", {}, rows))
  );
}

export function moreEntries(view, values, totals) {
  const total = Math.max(0, ...Object.values(totals));
  if (values.all) return pager(view, values, { size: PAGE, total });
  return (
    total > FIRST_ENTRIES &&
    el("div.pager", {}, el("button", { id: "more", onclick: () => showMore(view, values) }, "Show more of each list"))
  );
}

export const showMore = (view, values) => go(view, { ...values, all: true }, { inPlace: true });
