// Shows the view that the address names.
//
// A view has `content(values, { signal, form })`, which is drawn anew for each address, and may have `toolbar()`.
// That form stays for as long as the view does, so that nothing which is typed into it is lost.

import { takeKeyFromAddress } from "./api.js";
import { codeView } from "./code-view.js";
import { watchConnection } from "./connection.js";
import { closeDialogs } from "./dialog.js";
import { el, show } from "./dom.js";
import { graphView } from "./graph-view.js";
import { impactView } from "./impact-view.js";
import { indexView } from "./index-view.js";
import { memoryView } from "./memory-view.js";
import { isRevisit, restorePosition, savePosition } from "./position.js";
import { previewView } from "./preview-view.js";
import { currentRoute, go } from "./route.js";
import { searchView } from "./search-view.js";
import { timelineView } from "./timeline-view.js";
import { fillToolbar } from "./toolbar.js";
import { notice } from "./widgets.js";
import { loadStatus, workspaceName } from "./workspace.js";

const VIEWS = {
  index: indexView,
  search: searchView,
  graph: graphView,
  impact: impactView,
  code: codeView,
  memory: memoryView,
  preview: previewView,
  timeline: timelineView,
};
const controls = document.getElementById("controls");
const content = document.getElementById("content");
let visit = new AbortController();
let shown = {};
// Why the content could not be drawn. Null if it was, or is being loaded.
let failure = null;

function followAddress() {
  takeKeyFromAddress();
  const { view, values } = currentRoute();
  if (view === "search" && values.symbol) return go("graph", { name: values.symbol }, { inPlace: true }); // An old link.
  const name = Object.hasOwn(VIEWS, view) ? view : "index";
  const isNewView = name !== shown.name;
  savePosition();
  if (isNewView) openView(name);
  const form = controls.firstChild;
  if (form) fillToolbar(form, values, isNewView ? {} : shown.values);
  if (isNewView && !isRevisit() && !Object.keys(values).length)
    form?.querySelector("[data-lead]")?.focus({ preventScroll: true });
  shown = { name, values, address: location.href };
  draw();
}

function openView(name) {
  const tab = `#${VIEWS[name].tab ?? name}`;
  for (const link of document.querySelectorAll("header a")) link.ariaCurrent = link.hash === tab ? "page" : null;
  show(controls, VIEWS[name].toolbar?.());
  show(content);
}

async function draw() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const { name, values } = shown;
  failure = null;
  content.ariaBusy = "true";
  try {
    await loadStatus();
    if (signal.aborted) return;
    document.getElementById("workspace").textContent = workspaceName();
    document.title = `${workspaceName()} · ${name} · Vectr`;
    const drawn = await VIEWS[name].content(values, { signal, form: controls.firstChild });
    if (signal.aborted) return;
    show(content, drawn);
    restorePosition();
  } catch (error) {
    if (signal.aborted) return;
    failure = error;
    show(content, notice([error.message, " ", el("button.link", { id: "retry", onclick: draw }, "Try again")], "bad"));
  }
  content.ariaBusy = "false";
}

addEventListener("popstate", () => {
  const left = shown.address;
  closeDialogs({ onClosed: followAddress, onKept: () => history.pushState(null, "", left) });
});

// The first click may have changed what is under the pointer, and the second was not meant for that.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button, a")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && event.target.closest("button")) event.preventDefault();
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.closest("input, textarea, select, dialog"))
    return;
  event.preventDefault();
  const box = controls.querySelector("[data-lead]");
  if (!box) return go("search");
  box.focus();
  box.select();
});

followAddress();
watchConnection((wasDown) => {
  if (failure && (wasDown || failure.isTransient)) draw();
});
