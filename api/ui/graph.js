// A symbol between its callers and its callees. Nodes are links, so a keyboard can walk the graph.

import { el, svg } from "./dom.js";
import { codeHref, graphHref, isSymbol, listTitle, where } from "./places.js";
import { href } from "./route.js";
import { empty } from "./widgets.js";

/** The trace must be of one symbol. */
export function callGraph(trace, values) {
  const [centre] = trace.definitions;
  const { callers, callees, totals } = trace;
  const hasGuesses = [...callers, ...callees].some((edge) => !edge.resolved);
  const middle = el("a.node.centre", { href: codeHref(centre.id), title: "Show its code" }, label(centre));
  return [
    el(
      "div.graph",
      {},
      side(listTitle("Callers", callers.length, totals.callers, values), callers, noCallers(trace, values)),
      wires(callers, true),
      middle,
      wires(callees, false),
      side(
        listTitle("Callees", callees.length, totals.callees, values),
        callees,
        noEdges(totals.callees, trace, values),
      ),
    ),
    el(
      "p.muted",
      {},
      "Choose a node to move there, or the centre to read its code.",
      hasGuesses && " A dashed call is matched by name only.",
    ),
  ];
}

function noEdges(total, trace, values) {
  if (total) return "All are on earlier pages.";
  if (trace.notice) return "None in what was read.";
  return values.path ? "None in these paths." : "None was found in this workspace.";
}

/** Only a symbol that nothing points to is said to have no callers. */
function noCallers(trace, values) {
  const { callers, uses, implementations, mentions } = trace.totals;
  const reasons = [
    trace.routes.length && "it handles a route",
    trace.overrides.length && "it overrides a base's member",
    trace.called_implicitly && "the language may call it without its name",
    uses && "it has other uses",
    implementations && "it has implementations",
    mentions && "it is mentioned",
  ].filter(Boolean);
  return !callers && reasons.length
    ? `No direct call, but ${reasons.join(", and ")}.`
    : noEdges(callers, trace, values);
}

function label(place) {
  const own = place.name.lastIndexOf(".") + 1;
  const name = el("span.name", {}, el("span", {}, place.name.slice(0, own)), el("strong", {}, place.name.slice(own)));
  return [name, el("small", {}, el("bdi", {}, whereIs(place)))];
}

function whereIs(place) {
  if (place.file_path) return where(place.file_path, place.line);
  return place.kind === "ambiguous" ? "several definitions" : "not in this workspace";
}

function destination(place) {
  if (isSymbol(place)) return graphHref(place);
  if (place.kind === "ambiguous") return href("graph", { name: place.name.split(/\W+/).findLast(Boolean) });
  return Boolean(place.id) && codeHref(place.id, place.line);
}

function side(title, edges, whyEmpty) {
  const nodes = edges.map(({ other, resolved, dynamic, code }) => {
    const remark = dynamic ? "Seen at run time" : !resolved && "Matched by name only";
    const hint = [`${other.name}, ${whereIs(other)}`, code[0], remark].filter(Boolean).join("\n");
    return el(
      "li",
      {},
      el(resolved ? "a.node" : "a.node.guessed", { href: destination(other), title: hint }, label(other)),
    );
  });
  return el("div.side", {}, el("h3", {}, title), nodes.length ? el("ul", {}, nodes) : empty(whyEmpty));
}

/** One unit of height is one node's row, so nothing has to be measured. */
function wires(edges, isInward) {
  const height = edges.length || 1;
  const paths = edges.map((edge, row) => {
    const [from, to] = isInward ? [row + 0.5, height / 2] : [height / 2, row + 0.5];
    return svg("path", { d: `M0 ${from}C.5 ${from} .5 ${to} 1 ${to}`, class: edge.resolved ? null : "guessed" });
  });
  const drawing = svg("svg", { viewBox: `0 0 1 ${height}`, preserveAspectRatio: "none" }, paths);
  drawing.style.setProperty("--rows", height);
  return el("div.wires", { "aria-hidden": "true" }, drawing);
}
