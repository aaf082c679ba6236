// The lines that an exact search lists, grouped by file.

import { el } from "./dom.js";
import { counted, number, spaced } from "./format.js";
import { codeLine } from "./highlight.js";
import { codeHref, where } from "./places.js";
import { badge, pager, range } from "./widgets.js";
import { shownPath } from "./workspace.js";

export const LINES_A_PAGE = 100;

export function matchingLines({ results, exact: totals }, values) {
  const found = totals.lines
    ? `Lines ${range(totals.offset, results.length, totals.lines)}, in ${counted(totals.files, "file")}.`
    : "No line matches.";
  const skipped = Object.entries(totals.skipped).map(([reason, count]) => `${number(count)} ${spaced(reason)}`);
  return [
    el(
      "p.muted",
      {},
      found,
      skipped.length > 0 && [
        " ",
        el("a", { href: "#index" }, "Skipped files"),
        ` were not searched: ${skipped.join(", ")}.`,
      ],
    ),
    [...Map.groupBy(results, (result) => result.file)].map(([file, inFile]) => fileCard(file, inFile)),
    pager("search", values, { size: LINES_A_PAGE, total: totals.lines, count: results.length }),
  ];
}

function fileCard(file, results) {
  const lines = [...linesOf(results)].sort(([a], [b]) => a - b);
  const hasContext = results.some((result) => result.before.length || result.after.length);
  const rows = lines.map(([number, { text, matches }], at) => {
    const row = codeLine(number, text, matches);
    row.classList.toggle("context", !matches);
    row.classList.toggle("gap", hasContext && lines[at + 1]?.[0] > number + 1);
    if (matches)
      row.prepend(el("a.open", { href: codeHref(where(file, number), number), "aria-label": `Open line ${number}` }));
    return row;
  });
  const heading = el(
    "h2",
    {},
    el("a", { href: codeHref(file) }, el("code", {}, shownPath(file))),
    results[0].stale && badge("changed on disk", "warn"),
    el("span.end.muted", {}, counted(results.length, "line")),
  );
  return el("article.card.matches", {}, heading, el("div.source", {}, el("pre.code", {}, rows)));
}

/** Each line to show by its number, once. A line of context has no `matches`. */
function linesOf(results) {
  const lines = new Map();
  for (const { lines: span, content, before, after, spans } of results) {
    const first = parseInt(span, 10);
    const matching = content.split("\n");
    const around = [
      ...before.map((text, at) => [first - before.length + at, text]),
      ...after.map((text, at) => [first + matching.length + at, text]),
    ];
    for (const [number, text] of around) if (!lines.has(number)) lines.set(number, { text });

    // The API counts characters, and JavaScript counts some of them twice.
    const characters = [...content];
    const offsets = spans.map((ends) => ends.map((end) => characters.slice(0, end).join("").length));
    let lineStart = 0;
    matching.forEach((text, at) => {
      const inLine = offsets.map(([start, end]) => ({
        start: Math.max(0, start - lineStart),
        end: Math.min(text.length, end - lineStart),
      }));
      lines.set(first + at, { text, matches: inLine.filter(({ start, end }) => start < end) });
      lineStart += text.length + 1;
    });
  }
  return lines;
}
