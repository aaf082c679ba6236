// Search: ranked hits with their reasons, or every line that matches a pattern.

import { post } from "./api.js";
import { el } from "./dom.js";
import { LEGEND, explanation } from "./explanation.js";
import { counted } from "./format.js";
import { codeBlock, matcherFor } from "./highlight.js";
import { LINES_A_PAGE, matchingLines } from "./matching-lines.js";
import { notesOnCode } from "./note-links.js";
import { codeHref, graphHref, placeRow, showMore, where } from "./places.js";
import { go } from "./route.js";
import { globsIn, pathsBox, queryBox, setOptions, toolbar } from "./toolbar.js";
import { badge, choice, empty, introduction, notice, offsetOf, panel, tick } from "./widgets.js";
import { shownPath, status } from "./workspace.js";

const HITS = 10;
const MOST_HITS = 50;
const CONTEXTS = [
  ["", "no context"],
  ...[1, 2, 3, 5, 10].map((lines) => [String(lines), `${counted(lines, "line")} around`]),
];
const FRAME_REMARKS = {
  moved: "the trace has another line number",
  line_only: "by line number only",
  name_only: "by name only",
  file_only: "only its file was found",
};

export const searchView = { toolbar: searchForm, content };

function searchForm() {
  const query = queryBox({
    name: "q",
    id: "query",
    "aria-label": "Query",
    placeholder: "Search the code, or paste a traceback",
  });
  const trace = () => go("graph", { name: query.value.trim() });
  return toolbar("search", [
    query,
    el("button.primary", { id: "find" }, "Search"),
    el(
      "button",
      { type: "button", id: "trace", title: "Draw the calls of the symbol with this name", onclick: trace },
      "Trace",
    ),
    el(
      "div.toolbar.options",
      {},
      pathsBox(),
      choice({ name: "language", id: "language", "aria-label": "Language" }, [["", "any language"]]),
      tick("exact", "Exact"),
      tick("regex", "Regex"),
      tick("whole_word", "Whole word"),
      tick("ignore_case", "Ignore case"),
      choice({ name: "context", id: "context", "aria-label": "Lines of context" }, CONTEXTS),
    ),
  ]);
}

async function content(values, { form }) {
  setOptions(
    form.elements.language,
    status.languages.map((each) => each.language),
  );
  if (!values.q?.trim()) {
    return introduction(
      "Search the code as an agent does",
      el("p", {}, "Ask in plain words or by name, or paste an error message, a traceback or a whole bug report."),
      el("p", {}, "Any of Exact, Regex, Whole word and Ignore case lists every line that matches, as grep does."),
    );
  }
  const reply = await post("search", searchArguments(values));
  return [
    reply.notice && notice(reply.notice),
    notesOnCode(reply.notes),
    reply.exact ? matchingLines(reply, values) : rankedHits(reply, values),
  ];
}

function searchArguments(values) {
  const common = { query: values.q, path: globsIn(values.path), language: values.language, explain: true };
  const pattern = {
    regex: Boolean(values.regex),
    whole_word: Boolean(values.whole_word),
    ignore_case: Boolean(values.ignore_case),
    context: Number(values.context ?? 0),
  };
  if (!values.exact && !Object.values(pattern).some(Boolean))
    return { ...common, n_results: values.all ? MOST_HITS : HITS };
  return { ...common, ...pattern, exact: true, offset: offsetOf(values), max_lines: LINES_A_PAGE };
}

function rankedHits({ results, frames, low_confidence: isDoubtful, query_time_ms: time }, values) {
  if (!results.length) return empty("Nothing in the index fits this query.");
  const matcher = matcherFor(values.q);
  return [
    isDoubtful && notice("Nothing fits this query well. These are the nearest."),
    frames.length > 0 &&
      panel("The trace's frames in this workspace, innermost first", el("ul.places", {}, frames.map(frameRow))),
    el("p.muted", {}, `The best ${counted(results.length, "hit")}, in ${time} ms. ${LEGEND}`),
    results.map((hit, at) => hitCard(hit, at + 1, matcher)),
    !values.all &&
      results.length === HITS &&
      el("div.pager", {}, el("button", { id: "more", onclick: () => showMore("search", values) }, "Show more hits")),
  ];
}

function frameRow({ file, line, symbol, id, match }) {
  const link = el("a.path", { href: codeHref(id, line) }, where(file, line));
  return placeRow([
    symbol && el("code", {}, symbol),
    link,
    FRAME_REMARKS[match] && badge(FRAME_REMARKS[match], "warn"),
  ]);
}

function hitCard(hit, rank, matcher) {
  const symbol = { id: `${hit.file}:${hit.symbol_start_line}-${hit.symbol_end_line}`, name: hit.symbol };
  const heading = el(
    "h2",
    {},
    el("span.muted", { title: `Its score is ${hit.score}` }, `${rank}.`),
    hit.symbol && el("code", {}, hit.symbol),
    el("a.path", { href: codeHref(hit.id, hit.line) }, `${shownPath(hit.file)}:${hit.lines}`),
    hit.stale && badge("changed on disk", "warn"),
    hit.traceable && el("a.end", { href: graphHref(symbol) }, "Call graph"),
  );
  const code = codeBlock(hit.content, parseInt(hit.lines, 10), {
    id: `unfold-${rank}`,
    matcher,
    pointed: hit.line ?? undefined,
  });
  return el("article.card.hit", {}, heading, el("div.body", {}, code, hit.explanation && explanation(hit.explanation)));
}
