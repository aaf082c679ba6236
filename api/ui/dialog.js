// Forms in dialogs. What has been typed into one is never thrown away unasked.

import { el, show } from "./dom.js";
import { notice } from "./widgets.js";

// The dialogs that are open, the topmost last.
const opened = [];

/**
 * Resolves to what `submit` gives, or null if it is cancelled. It stays open while `submit` fails.
 * An error's `details` are shown under its message.
 */
export function ask(title, fields, action, submit, { cancel = "Cancel", isDangerous = false } = {}) {
  const problem = el("div.stack");
  const confirm = el(isDangerous ? "button.danger" : "button.primary", {}, action);
  const back = el("button", { type: "button", autofocus: isDangerous, onclick: dismiss }, cancel);
  const form = el(
    "form",
    { onsubmit },
    el("h2", {}, title),
    fields,
    el("div.footer", {}, problem, el("div.actions", {}, confirm, back)),
  );
  const dialog = el(
    "dialog",
    { "aria-label": title, onkeydown: onEscape, oncancel: onEscape, onclose: () => close(null) },
    form,
  );
  const typed = () =>
    JSON.stringify([...new FormData(form)].filter(([name]) => form.elements[name].type !== "password"));
  const untouched = typed();
  const { promise, resolve } = Promise.withResolvers();
  const entry = { close, dismiss, hasWork: () => typed() !== untouched };

  function close(outcome) {
    if (!opened.includes(entry)) return;
    opened.splice(opened.indexOf(entry), 1);
    dialog.close();
    dialog.remove();
    resolve(outcome);
  }

  /** Resolves to whether it was closed. */
  async function dismiss() {
    const isKept = entry.hasWork() && !(await askToDiscard());
    if (!isKept) close(null);
    return !isKept;
  }

  // A browser lets a page refuse only one `cancel` in a row, so the key itself is taken too.
  function onEscape(event) {
    if (event.type === "keydown" && (event.key !== "Escape" || event.isComposing)) return;
    event.preventDefault();
    dismiss();
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (confirm.ariaDisabled) return;
    confirm.ariaDisabled = "true";
    try {
      close(await submit(Object.fromEntries(new FormData(form))));
    } catch (error) {
      show(problem, notice(error.message, "bad"), error.details);
      confirm.ariaDisabled = null;
    }
  }

  opened.push(entry);
  document.body.append(dialog);
  dialog.showModal();
  return promise;
}

function askToDiscard() {
  const text = el("p", {}, "What you typed has not been saved.");
  return ask("Discard your changes?", text, "Discard", () => true, { cancel: "Keep editing", isDangerous: true });
}

/** For when the page is left. With no work to lose, `onClosed` is called at once. */
export async function closeDialogs({ onClosed, onKept }) {
  for (const entry of opened.toReversed()) {
    if (!entry.hasWork()) entry.close(null);
    else if (!(await entry.dismiss())) return onKept();
  }
  onClosed();
}

addEventListener("beforeunload", (event) => opened.some((entry) => entry.hasWork()) && event.preventDefault());
