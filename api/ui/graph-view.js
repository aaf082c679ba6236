// Graph: one symbol's calls, and everything else that points at it.

import { post } from "./api.js";
import { candidates } from "./candidates.js";
import { el } from "./dom.js";
import { callGraph } from "./graph.js";
import { certainty, listWindow, mentionRow, moreEntries, placeLinks, placeList, placeRow, symbolId } from "./places.js";
import { href } from "./route.js";
import { globsIn, pathsBox, toolbar } from "./toolbar.js";
import { badge, introduction, notice, panel } from "./widgets.js";

export const graphView = { toolbar: graphForm, content };

function graphForm() {
  const name = { type: "search", name: "name", id: "name", "data-lead": true, "aria-label": "Symbol" };
  return toolbar("graph", [
    el("input.wide", { ...name, placeholder: "A symbol, a route or a file" }),
    pathsBox(),
    el("button.primary", { id: "trace" }, "Trace"),
  ]);
}

async function content(values) {
  if (!values.name?.trim()) {
    return introduction(
      "See what a symbol is tied to",
      el(
        "p",
        {},
        "Name a function, a class or a route, such as Cart.total or GET /users. You get its callers and callees, its implementations, its other uses, and where it is only mentioned.",
      ),
    );
  }
  const trace = await post("trace", { name: values.name, path: globsIn(values.path), ...listWindow(values) });
  const isOneSymbol = new Set(trace.definitions.map(symbolId)).size === 1;
  return [
    trace.notice && notice(trace.notice),
    isOneSymbol ? symbolGraph(trace, values) : await candidates("graph", values),
  ];
}

function symbolGraph(trace, values) {
  const [centre] = trace.definitions;
  const list = (title, name, row) =>
    placeList(title, trace[name].map(row), trace.totals[name] ?? trace[name].length, trace.totals[name] ? values : {});
  const definitionRow = (place) => placeRow([placeLinks(place), badge(place.kind)]);
  const impact = el("a.end", { href: href("impact", { name: symbolId(centre) }) }, "Impact of changing it");
  return [
    panel([el("code", {}, centre.name), badge(centre.kind), impact], callGraph(trace, values)),
    list("Routes that it handles", "routes", (place) => placeRow(placeLinks({ ...place, kind: "line" }))),
    list("Requested by", "clients", clientRow),
    list("It overrides", "overrides", definitionRow),
    list("Implementations", "implementations", definitionRow),
    list("Other uses", "uses", (edge) =>
      placeRow([placeLinks(edge.other), badge(edge.use, "accent"), certainty(edge)], edge.code[0]),
    ),
    list("Mentions in strings, comments and documents", "mentions", mentionRow),
    moreEntries("graph", values, trace.totals),
  ];
}

function clientRow({ place, route, resolved, code }) {
  return placeRow(
    [placeLinks(place), badge(route, "accent"), !resolved && badge("if its base URL is this server's")],
    code,
  );
}
