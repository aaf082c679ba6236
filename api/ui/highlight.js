// Code with numbered lines, marked where it matches.

import { el } from "./dom.js";

const FILLERS = new Set(
  "a an and are be by do does for from how in is it of on or that the this to what when where which with".split(" "),
);
const MOST_WORDS = 40;
const LONGEST_LITERAL = 200;
const FOLDED_LINES = 12;
// The query as typed, or the line that a trace points at, counts for more than any number of its words.
const DECISIVE = 1000;

// With the flag for this, an ending would take the capital of the next word in a camelCase name.
const anyCase = (text) =>
  [...text]
    .map((each) => (/\p{L}/u.test(each) ? `(?:${each.toLowerCase()}|${each.toUpperCase()})` : escaped(each)))
    .join("");
const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/** A function that gives a line's matches. It comes near the engine's terms: identifiers split, and endings dropped. */
export function matcherFor(query) {
  const literal = query.trim();
  // Nearly every line has some word of a long report.
  if (literal.includes("\n") || literal.length > LONGEST_LITERAL) return () => [];
  const words = literal.match(/\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}]+|\p{N}+/gu) ?? [];
  const stems = words
    .filter((word) => word.length > 1 && !FILLERS.has(word.toLowerCase()))
    .slice(0, MOST_WORDS)
    .map((word) => word.replace(/(?<=.{4})(ing|ed|es|s|e)$/, ""))
    .sort((a, b) => b.length - a.length);
  const forms = [anyCase(literal), ...stems.map((stem) => `${anyCase(stem)}(?:ing|ed|es|s|e)?`)];
  const pattern = new RegExp(forms.map((form) => `(${form})`).join("|"), "gu");
  // `term` is 0 for the whole query, and otherwise tells its words apart.
  const described = (match) => ({
    start: match.index,
    end: match.index + match[0].length,
    term: match.slice(1).findIndex(Boolean),
  });
  return (line) => [...line.matchAll(pattern)].map(described);
}

/** `matches` are in order, each with a `start` and an `end`. */
export function codeLine(number, text, matches = []) {
  const parts = [];
  let reached = 0;
  for (const { start, end } of matches) {
    parts.push(text.slice(reached, start), el("mark", {}, text.slice(start, end)));
    reached = end;
  }
  const line = el("span.line", { "data-number": number }, parts, text.slice(reached), "\n");
  // Tabs find their stops wrongly after a negative indent, so such a line does not hang.
  line.style.setProperty("--indent", text.includes("\t") ? -2 : text.length - text.trimStart().length);
  return line;
}

/** With an `id`, a long block is folded around its best match, or around the `pointed` line. */
export function codeBlock(content, firstLine, { id, matcher = () => [], pointed } = {}) {
  const lines = content.replace(/\n$/, "").split("\n");
  const matches = lines.map(matcher);
  const rows = lines.map((line, at) => codeLine(firstLine + at, line, matches[at]));
  rows[pointed - firstLine]?.classList.add("pointed");
  const block = el("pre.code", {}, rows);
  if (!id || lines.length <= FOLDED_LINES + 2) return el("div.source", {}, block);

  const best = rows[pointed - firstLine] ? pointed - firstLine : bestLine(matches);
  const start = Math.max(0, Math.min(best - FOLDED_LINES / 3, lines.length - FOLDED_LINES));
  const toggle = el("button.unfold", { id, onclick: () => fold(toggle.ariaExpanded === "true") });
  function fold(isFolded) {
    rows.forEach((row, at) => (row.hidden = isFolded && at > 0 && (at < start || at >= start + FOLDED_LINES)));
    rows[0].classList.toggle("gap", isFolded && start > 1);
    toggle.setAttribute("aria-expanded", !isFolded);
    toggle.textContent = isFolded ? `Show all ${lines.length} lines` : "Show fewer lines";
  }
  fold(true);
  return el("div.source", {}, block, toggle);
}

/** The first of the lines that match best. A word counts for less, the more lines have it. */
function bestLine(matches) {
  const termsByLine = matches.map((inLine) => [...new Set(inLine.map((match) => match.term))]);
  const linesByTerm = Map.groupBy(termsByLine.flat(), (term) => term);
  const scores = termsByLine.map((terms) =>
    terms.reduce((sum, term) => sum + (term ? 1 / linesByTerm.get(term).length : DECISIVE), 0),
  );
  return scores.reduce((best, score, at) => (score > scores[best] ? at : best), 0);
}
