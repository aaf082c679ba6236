// A view's form, whose fields mirror the address.

import { el, show } from "./dom.js";
import { go } from "./route.js";

const GLOB = /(?:\\.|\{[^{}]*\}|\[[^\]]*\]|[^,])+/g;

/** Enter applies it, and so does any change of a menu or a tick. `toValues` may rework what the fields say. */
export function toolbar(view, children, toValues = (fields) => fields) {
  function apply(event) {
    event.preventDefault();
    go(view, toValues(Object.fromEntries(new FormData(form))));
  }
  const onchange = (event) => event.target.matches("select, [type=checkbox]") && apply(event);
  const form = el("form.toolbar", { role: "search", onsubmit: apply, onchange }, children);
  return form;
}

/** Sets the fields whose value in the address has changed. The others keep what is being typed, and their caret. */
export function fillToolbar(form, values, before) {
  for (const control of form.elements) {
    const value = values[control.name] ?? "";
    if (!control.name || value === (before[control.name] ?? "")) continue;
    if (control.type === "checkbox") control.checked = Boolean(value);
    else if (control.value !== value) {
      if (control.options) addOption(control, value);
      control.value = value;
      control.dispatchEvent(new Event("input"));
    }
  }
}

/** Gives a menu these options after its first. What is chosen stays so. */
export function setOptions(select, options) {
  const chosen = select.value;
  show(select, select.options[0]);
  for (const value of [...options, chosen]) addOption(select, value);
  select.value = chosen;
}

function addOption(select, value) {
  if (![...select.options].some((option) => option.value === value)) select.append(el("option", { value }, value));
}

/** A box of one line that grows, so that a pasted trace keeps its lines. Enter submits, and Shift+Enter adds a line. */
export function queryBox(attributes) {
  function onkeydown(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    box.form.requestSubmit();
  }
  const oninput = () => (box.rows = Math.min(8, box.value.split("\n").length));
  const box = el("textarea.wide.query", {
    rows: 1,
    wrap: "off",
    spellcheck: "false",
    "data-lead": true,
    onkeydown,
    oninput,
    ...attributes,
  });
  return box;
}

export const pathsBox = () =>
  el("input", {
    name: "path",
    id: "path",
    "aria-label": "Paths",
    placeholder: "Paths: src, *.{py,md}, !tests",
    size: 24,
  });

/** The globs in the paths box. A comma parts two, unless it is within braces or brackets, or after a backslash. */
export const globsIn = (typed = "") => typed.match(GLOB) ?? [];
