// Search: the hits with their reasons, and the call graph of one symbol.

import { post } from "./api.js";
import { el } from "./dom.js";
import { explanation } from "./explanation.js";
import { counted, relative } from "./format.js";
import { callGraph } from "./graph.js";
import { codeBlock, patternFor } from "./highlight.js";
import { go, href } from "./route.js";
import { badge, empty, notice, tick } from "./widgets.js";

const HITS = 10;
const EXACT_TOKENS = 4000;

export async function searchView(values, { root, languages }) {
  const failed = (error) => notice(error.message, "bad");
  const [graph, hits] = await Promise.all([
    values.symbol && graphPanel(values, root).catch(failed),
    values.q?.trim() && results(values, root, languages).catch(failed),
  ]);
  const hint = empty("Ask in plain words, or give an identifier or an error message.");
  return [searchForm(values), graph || null, hits || (!graph && hint)];
}

function searchForm(values) {
  function onsubmit(event) {
    event.preventDefault();
    const asked = Object.fromEntries(new FormData(event.target));
    go("search", { ...asked, symbol: event.submitter?.id === "trace" && asked.q });
  }
  const query = { type: "search", name: "q", id: "query", value: values.q, required: true, "data-lead": !values.symbol };
  return el(
    "form.toolbar",
    { role: "search", onsubmit },
    el("input.wide", { ...query, "aria-label": "Query", placeholder: "Search the code" }),
    el("input", { name: "path", id: "path", value: values.path, "aria-label": "Paths", placeholder: "Paths: src, !tests" }),
    tick("exact", "Exact", values.exact),
    el("button.primary", { id: "find" }, "Search"),
    el("button", { id: "trace", title: "Draw the calls of the symbol with this name" }, "Trace"),
  );
}

async function graphPanel(values, root) {
  const trace = await post("trace", { name: values.symbol });
  const close = el("a.end", { href: href("search", { ...values, symbol: null }) }, "Close");
  const graph = callGraph(trace, root, (symbol) => href("search", { ...values, symbol }));
  return el("section.card", { tabindex: -1, "data-lead": true, "aria-label": "Call graph" }, el("h2", {}, "Call graph", close), graph);
}

async function results(values, root, languages) {
  const how = values.exact ? { exact: true, max_tokens: EXACT_TOKENS, offset: values.offset } : { explain: true, n_results: HITS };
  const reply = await post("search", { query: values.q, path: values.path?.split(","), ...how });
  const pattern = patternFor(values.q, values.exact);
  const largest = Math.max(0, ...reply.results.flatMap((hit) => Object.values(hit.explanation?.signals ?? {})));
  const found = reply.exact
    ? `${counted(reply.exact.lines, "line")} in ${counted(reply.exact.files, "file")}`
    : `${counted(reply.results.length, "hit")} among ${counted(reply.chunks_searched, "chunk")}`;

  function card(hit) {
    const path = relative(hit.file, root);
    const isProse = languages.some((each) => each.language === hit.language && !each.symbols);
    const calls = !isProse && hit.symbol && href("search", { ...values, symbol: `${path}::${hit.symbol}` });
    const heading = el(
      "h2",
      {},
      hit.explanation && badge(hit.score.toFixed(3), "accent"),
      hit.symbol && el("code", {}, hit.symbol),
      el("span.path", {}, `${path}:${hit.lines}`),
      hit.stale && badge("changed on disk", "warn"),
      calls && el("a.end", { href: calls }, "Call graph"),
    );
    const code = el("div.source", {}, codeBlock(hit.content, parseInt(hit.lines, 10), pattern));
    return el("article.card.hit", {}, heading, el("div.body", {}, code, hit.explanation && explanation(hit.explanation, largest)));
  }

  const next = reply.exact?.next_offset;
  return [
    reply.notice && notice(reply.notice),
    reply.low_confidence && reply.results.length > 0 && notice("Nothing fits this query well. These are the nearest."),
    el("p.muted", {}, `${found}, in ${reply.query_time_ms} ms`),
    reply.notes.length > 0 && el("ul.notice.plain", { "aria-label": "Notes on this code" }, reply.notes.map(noteLine)),
    reply.results.map(card),
    next && el("nav.pager", {}, el("a.button", { href: href("search", { ...values, offset: next }) }, "Next lines")),
  ];
}

function noteLine(line) {
  const [, id, rest] = line.match(/^\[#(\d+)\](.*)/s) ?? [];
  return el("li", {}, id ? [el("a", { href: href("memory", { note_id: id }) }, `Note #${id}`), rest] : line);
}
