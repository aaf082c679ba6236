// What to offer for a name that means several symbols, or none.

import { post } from "./api.js";
import { el } from "./dom.js";
import { counted } from "./format.js";
import { codeHref, isSymbol, mentionRow, placeList, placeRow, symbolId, where } from "./places.js";
import { href } from "./route.js";
import { badge, empty, offsetOf, pager, panel } from "./widgets.js";

const PAGE = 50;

/** Each candidate is a link to the same view, with that one symbol as its `name`. */
export async function candidates(view, values) {
  const { name } = values;
  const found = await post("locate", { name, limit: PAGE, offset: offsetOf(values) });
  const isShared = found.exact && found.strategy !== "outline" && found.strategy !== "dependency";
  const rows = found.results.map((result) => candidateRow(result, view, values));
  const search = el("a", { href: href("search", { q: name }) }, "Search the code for it");
  return [
    rows.length
      ? panel(heading(found, name), el("ul.places.candidates", {}, rows))
      : empty([heading(found, name), " ", search, "."]),
    !isShared && placeList("Where the name occurs", found.mentions.map(mentionRow), found.totals.mentions, values),
    rows.length <= PAGE &&
      pager(view, values, { size: PAGE, total: Math.max(found.totals.results, isShared ? 0 : found.totals.mentions) }),
  ];
}

function heading({ exact, strategy, results, totals }, name) {
  if (strategy === "outline") return results.length ? `What ${name} holds` : `${name} defines no symbol.`;
  if (!exact) return `No symbol here is called “${name}”.${results.length ? " Did you mean one of these?" : ""}`;
  if (strategy === "dependency") return `“${name}” comes from a dependency. It is imported here`;
  if (["line", "trace", "message"].includes(strategy)) return "This points at";
  return `“${name}” can mean ${counted(totals.results, "definition")}. Choose one`;
}

function candidateRow(result, view, values) {
  // A route is shown with its handler, which is the symbol.
  const [route, handler] = result.kind === "route" ? result.name.split(" → ") : [];
  const place = handler ? { ...result, name: handler, kind: "function" } : result;
  const line = result.line ?? result.start_line;
  const code = codeHref(result.id, line);
  const target = isSymbol(place) ? href(view, { name: symbolId(place), path: values.path }) : code;
  const links = [
    el("a", { href: target }, el("code", {}, result.name)),
    badge(result.kind),
    el("a.path", { href: code }, where(result.file_path, line)),
  ];
  return placeRow(links, !route && !result.line && result.snippet.split("\n")[0].trim());
}
