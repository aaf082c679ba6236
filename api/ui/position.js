// Where the person was on each page of the history: the scroll position, the focus, and what they had opened.

const STORED = "vectr-positions";
const KEPT = 50;
const positions = new Map(JSON.parse(sessionStorage.getItem(STORED) ?? "[]"));
const content = document.getElementById("content");
// The entry of the history whose page is drawn. Null while one loads.
let shownEntry = null;

// The browser would restore it too early, before the page has its content.
history.scrollRestoration = "manual";

function currentEntry() {
  if (!history.state?.entry) history.replaceState({ entry: `${Date.now()} ${Math.random()}` }, "");
  return history.state.entry;
}

/** Whether the person has come back to this page. */
export const isRevisit = () => positions.has(currentEntry());

const links = () => [...content.querySelectorAll("a[href]")];

/** Call it before the page changes. */
export function savePosition() {
  if (!shownEntry) return;
  const focused = document.activeElement;
  positions.delete(shownEntry);
  positions.set(shownEntry, {
    top: scrollY,
    opened: [...content.querySelectorAll("details[id][open], [id][aria-expanded=true]")].map((node) => node.id),
    focusedId: content.contains(focused) ? focused.id : "",
    focusedLink: links().indexOf(focused),
  });
  sessionStorage.setItem(STORED, JSON.stringify([...positions].slice(-KEPT)));
  shownEntry = null;
}

/** Call it once the page is drawn. A page that is new starts at its top, or at its `data-reveal`. */
export function restorePosition() {
  shownEntry = currentEntry();
  const position = positions.get(shownEntry);
  for (const id of position?.opened ?? []) {
    const node = document.getElementById(id);
    if (node instanceof HTMLDetailsElement) node.open = true;
    else node?.click();
  }
  // Drawing replaces every node, and a keyboard user must not lose their place by it. One who is typing goes on.
  if ([document.body, content].includes(document.activeElement)) {
    const same = position && (document.getElementById(position.focusedId || "-") ?? links()[position.focusedLink]);
    (same ?? content).focus({ preventScroll: true });
  }
  scrollTo(0, position?.top ?? 0);
  if (!position) content.querySelector("[data-reveal]")?.scrollIntoView({ block: "center" });
}

addEventListener("pagehide", savePosition);
addEventListener("pageshow", (event) => event.persisted && restorePosition());
