// The pieces that views share.

import { el } from "./dom.js";
import { number } from "./format.js";
import { href } from "./route.js";

let announcing;

export const badge = (text, tone = "plain") => el(`span.badge.${tone}`, {}, text);
export const notice = (text, tone = "warn") => el(`p.notice.${tone}`, { role: tone === "bad" && "alert" }, text);
export const empty = (text) => el("p.empty", {}, text);
export const panel = (title, ...children) => el("section.card", {}, el("h2", {}, title), children);
export const field = (label, control) => el("label.field", {}, el("span", {}, label), control);
export const bar = (value, max, label) => el("progress", { value, max: max || 1, "aria-label": label });

/** What a view is for, shown while it has nothing else to show. */
export const introduction = (title, ...children) => el("section.card.introduction", {}, el("h2", {}, title), children);

/** A menu. Each option is a value, or a value and its label. */
export function choice(attributes, options, chosen) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  return el(
    "select",
    attributes,
    pairs.map(([value, label]) => el("option", { value, selected: value === chosen }, label)),
  );
}

export function tick(name, label, attributes = {}) {
  return el(
    "label.tick",
    {},
    el("input", { type: "checkbox", name, id: `tick-${name}`, value: "true", ...attributes }),
    label,
  );
}

export function table(headings, rows) {
  const head = el(
    "tr",
    {},
    headings.map((heading) => el("th", { scope: "col" }, heading)),
  );
  const body = rows.map((cells) =>
    el(
      "tr",
      {},
      cells.map((cell) => el("td", {}, cell)),
    ),
  );
  return el("table", {}, el("thead", {}, head), el("tbody", {}, body));
}

export const offsetOf = (values) => Math.max(0, parseInt(values.offset, 10) || 0);

/** Such as "1–100 of 465". */
export function range(offset, count, total) {
  return count ? `${number(offset + 1)}–${number(offset + count)} of ${number(total)}` : `none of ${number(total)}`;
}

/** `count` is how many are on this page, where that can be fewer than a page holds. */
export function pager(view, values, { size, total, count = size, labels: [earlier, later] = ["Previous", "Next"] }) {
  const offset = offsetOf(values);
  const shown = Math.max(0, Math.min(count, total - offset));
  const link = (text, to) => el("a.button", { href: href(view, { ...values, offset: to }), id: text }, text);
  return (
    (total > shown || offset > 0) &&
    el(
      "nav.pager",
      { "aria-label": "Pages" },
      offset > 0 && link(earlier, Math.max(0, Math.min(offset, total) - size)),
      el("span.muted", {}, range(offset, shown, total)),
      offset + shown < total && link(later, offset + shown),
    )
  );
}

export function announce(text) {
  const line = document.getElementById("announcement");
  line.textContent = text;
  clearTimeout(announcing);
  announcing = setTimeout(() => (line.textContent = ""), 5000 + 60 * text.length);
}
