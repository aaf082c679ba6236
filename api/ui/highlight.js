// Code with numbered lines, and the query's words marked.

import { el } from "./dom.js";

const FILLERS = new Set("a an and are be by do does for from how in is it of on or that the this to what when where which with".split(" "));
const FOLDED_LINES = 12;

// With the flag for this, an ending would take the capital of the next word in a camelCase name.
const anyCase = (word) => word.replace(/./gu, (letter) => `(?:${letter.toLowerCase()}|${letter.toUpperCase()})`);

/** It comes near the engine's terms: identifiers split, and endings dropped. */
export function patternFor(query, isExact) {
  const words = query.match(/\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}]+|\p{N}+/gu) ?? [];
  const stems = words
    .filter((word) => word.length > 1 && !FILLERS.has(word.toLowerCase()))
    .map((word) => word.replace(/(?<=.{4})(ing|ed|es|s|e)$/, ""))
    .sort((a, b) => b.length - a.length);
  const literal = query.trim().replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  if (isExact) return new RegExp(`(${literal})`, "u");
  const forms = stems.map((stem) => `${anyCase(stem)}(?:ing|ed|es|s|e)?`);
  return new RegExp(`(${[literal, ...forms].join("|")})`, "u");
}

function marked(line, pattern) {
  return line.split(pattern).map((part, position) => (position % 2 ? el("mark", {}, part) : part));
}

export function codeBlock(content, firstLine, pattern) {
  const lines = content.replace(/\n$/, "").split("\n");
  const rows = lines.map((line, at) => el("span.line", { "data-number": firstLine + at }, marked(line, pattern), "\n"));
  const block = el("pre.code", { tabindex: 0 }, rows);
  if (lines.length <= FOLDED_LINES + 2) return block;

  // Folded, it shows the first line and the run of lines with the most marks.
  const marks = rows.map((row) => Math.min(3, row.querySelectorAll("mark").length));
  const scores = marks.slice(0, 1 - FOLDED_LINES).map((_, at) => marks.slice(at, at + FOLDED_LINES).reduce((a, b) => a + b));
  const start = scores.indexOf(Math.max(...scores));
  const toggle = el("button.unfold", { onclick: () => fold(toggle.ariaExpanded === "true") });
  function fold(isFolded) {
    rows.forEach((row, at) => (row.hidden = isFolded && at > 0 && (at < start || at >= start + FOLDED_LINES)));
    rows[0].classList.toggle("gap", isFolded && start > 1);
    toggle.ariaExpanded = String(!isFolded);
    toggle.textContent = isFolded ? `Show all ${lines.length} lines` : "Show fewer lines";
  }
  fold(true);
  return [block, toggle];
}
