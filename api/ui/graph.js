// A symbol between its callers and its callees. Nodes are links, so a keyboard can walk the graph.

import { el, svg } from "./dom.js";
import { relative } from "./format.js";
import { empty } from "./widgets.js";

const MOST_NODES = 12;

/** `linkTo` gives the address at which a `path::name` is the centre. */
export function callGraph(trace, root, linkTo) {
  const [centre, ...namesakes] = trace.definitions;
  if (!centre) return el("pre.plain", {}, trace.formatted);
  const where = (place) => (place.file_path ? `${relative(place.file_path, root)}:${place.line}` : "several definitions");
  const link = (place) => linkTo(`${relative(place.file_path, root)}::${place.name}`);

  function label(place) {
    const own = place.name.lastIndexOf(".") + 1;
    const name = el("span.name", {}, el("span", {}, place.name.slice(0, own)), el("strong", {}, place.name.slice(own)));
    return [name, el("small", {}, where(place))];
  }

  function side(title, edges, isInward) {
    const shown = edges.slice(0, MOST_NODES);
    const nodes = shown.map(({ other, resolved, dynamic }) => {
      const href = Boolean(other.file_path) && other.kind !== "file" && link(other);
      const certainty = dynamic ? "seen at run time" : resolved ? "resolved" : "by name only";
      return el("li", {}, el(resolved ? "a.node" : "a.node.guessed", { href, title: `${other.name}, ${where(other)}, ${certainty}` }, label(other)));
    });
    const list = el("div.side", {}, el("h3", {}, title), nodes.length ? el("ul", {}, nodes) : empty("None found."));
    return isInward ? [list, wires(shown, true)] : [wires(shown, false), list];
  }

  const isCut = !trace.complete || Math.max(trace.callers.length, trace.callees.length) > MOST_NODES;
  const others = namesakes.map((place) => [" ", el("a", { href: link(place) }, where(place))]);
  return [
    el("div.graph", {}, side("Callers", trace.callers, true), el("div.node.centre", {}, label(centre)), side("Callees", trace.callees, false)),
    el("p.muted", {}, "A dashed call is matched by name only.", isCut && " There are more; vectr trace lists them."),
    others.length > 0 && el("p.muted", {}, "It includes the calls of these namesakes:", others),
  ];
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
