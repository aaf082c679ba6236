// The pieces that views share.

import { el, show } from "./dom.js";
import { number } from "./format.js";
import { href } from "./route.js";

let announcing;

export const badge = (text, tone = "plain") => el(`span.badge.${tone}`, {}, text);
export const notice = (text, tone = "warn") => el(`p.notice.${tone}`, { role: tone === "bad" && "alert" }, text);
export const empty = (text) => el("p.empty", {}, text);
export const panel = (title, ...children) => el("section.card", {}, el("h2", {}, title), children);
export const field = (label, control) => el("label.field", {}, el("span", {}, label), control);
export const bar = (value, max, label) => el("progress", { value, max: max || 1, "aria-label": label });

export function choice(name, options, chosen, blank) {
  const listed = options.map((value) => el("option", { value, selected: value === chosen }, value));
  return el("select", { name, id: `choose-${name}` }, blank && el("option", { value: "" }, blank), listed);
}

export function tick(name, label, checked) {
  const box = el("input", { type: "checkbox", name, id: `tick-${name}`, value: "true", checked: Boolean(checked) });
  return el("label.tick", {}, box, label);
}

export function table(headings, rows) {
  const head = el("tr", {}, headings.map((heading) => el("th", { scope: "col" }, heading)));
  const body = rows.map((cells) => el("tr", {}, cells.map((cell) => el("td", {}, cell))));
  return el("table", {}, el("thead", {}, head), el("tbody", {}, body));
}

export function pager(view, values, size, total) {
  const offset = Number(values.offset ?? 0);
  const link = (text, to) => el("a.button", { href: href(view, { ...values, offset: to }), id: text }, text);
  return (total > size || offset > 0) && el(
    "nav.pager",
    { "aria-label": "Pages" },
    offset > 0 && link("Newer", Math.max(0, offset - size)),
    offset < total && el("span.muted", {}, `${number(offset + 1)}–${number(Math.min(total, offset + size))} of ${number(total)}`),
    offset + size < total && link("Older", offset + size),
  );
}

export function announce(text) {
  const line = document.getElementById("announcement");
  line.textContent = text;
  clearTimeout(announcing);
  announcing = setTimeout(() => (line.textContent = ""), 6000);
}

/** A form in a dialog. It stays open while `submit` fails. Resolves to what `submit` gives, or null if cancelled. */
export function ask(title, fields, action, submit) {
  return new Promise((resolve) => {
    let outcome = null;
    const problem = el("div");
    const confirm = el("button.primary", {}, action);
    const cancel = el("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
    async function onsubmit(event) {
      event.preventDefault();
      confirm.disabled = true;
      try {
        outcome = await submit(Object.fromEntries(new FormData(event.target)));
        dialog.close();
      } catch (error) {
        show(problem, notice(error.message, "bad"));
        confirm.disabled = false;
      }
    }
    function onclose() {
      dialog.remove();
      resolve(outcome);
    }
    const form = el("form", { onsubmit }, el("h2", {}, title), fields, problem, el("div.actions", {}, confirm, cancel));
    const dialog = el("dialog", { "aria-label": title, onclose }, form);
    document.body.append(dialog);
    dialog.showModal();
  });
}
