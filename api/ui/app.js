// Shows the view that the address names.

import { get, takeKeyFromAddress } from "./api.js";
import { show } from "./dom.js";
import { indexView } from "./index-view.js";
import { memoryView } from "./memory-view.js";
import { currentRoute, go } from "./route.js";
import { searchView } from "./search-view.js";
import { timelineView } from "./timeline-view.js";
import { notice } from "./widgets.js";

const VIEWS = { index: indexView, search: searchView, memory: memoryView, timeline: timelineView };
const main = document.querySelector("main");
let visit = new AbortController();
let status = null;
let shown = {};

async function render() {
  takeKeyFromAddress();
  const { view, values } = currentRoute();
  const name = Object.hasOwn(VIEWS, view) ? view : "index";
  visit.abort();
  const { signal } = (visit = new AbortController());
  for (const link of document.querySelectorAll("header a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  main.ariaBusy = "true";
  let content;
  try {
    status ??= await get("status");
    const { workspace_root: root, languages } = status;
    const folder = root.split("/").pop();
    document.getElementById("workspace").textContent = folder;
    document.title = `${folder} · ${name} · Vectr`;
    content = await VIEWS[name](values, { root, languages, signal });
  } catch (error) {
    content = notice(error.message, "bad");
  }
  if (signal.aborted) return;
  const focused = main.contains(document.activeElement) ? document.activeElement.id : null;
  show(main, content);
  main.ariaBusy = "false";
  restoreFocus(focused, name !== shown.name);
  if (name !== shown.name || values.offset !== shown.offset) scrollTo(0, 0);
  shown = { name, offset: values.offset };
}

/** Drawing replaces every node, and a keyboard user must not lose their place by it. */
function restoreFocus(id, isNewView) {
  const same = id && document.getElementById(id);
  const lead = (isNewView || id !== null) && main.querySelector("[data-lead]");
  (same || lead || (id !== null && main) || null)?.focus({ preventScroll: !lead || Boolean(same) });
}

addEventListener("hashchange", render);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.closest("input, textarea, select, dialog")) return;
  event.preventDefault();
  const box = main.querySelector("input[type=search]");
  if (box) {
    box.focus();
    box.select();
  } else go("search");
});
render();
