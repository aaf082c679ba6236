// Impact: what a change touches, and the tests to run for it.

import { post } from "./api.js";
import { candidates } from "./candidates.js";
import { el } from "./dom.js";
import {
  certainty,
  lineLink,
  listWindow,
  mentionRow,
  moreEntries,
  placeLinks,
  placeList,
  placeRow,
  showMore,
  where,
} from "./places.js";
import { globsIn, pathsBox, toolbar } from "./toolbar.js";
import { announce, badge, empty, introduction, notice } from "./widgets.js";

const AFFECTED = { callers: "Callers", subclasses: "Subclasses", routes: "Routes", tests: "Tests" };
const CHANGE_TONES = { added: "good", changed: "accent", deleted: "bad" };

export const impactView = { toolbar: impactForm, content };

function impactForm() {
  const name = el("input.wide", {
    type: "search",
    name: "name",
    id: "name",
    "data-lead": true,
    "aria-label": "Symbol or file",
    placeholder: "A symbol or a file. Empty: your changes",
  });
  const base = el("input", {
    name: "base",
    id: "base",
    "aria-label": "Since this branch or commit",
    placeholder: "Or since a branch: main",
  });
  // The two exclude each other.
  name.addEventListener("input", () => name.value && (base.value = ""));
  base.addEventListener("input", () => base.value && (name.value = ""));
  return toolbar("impact", [name, base, pathsBox(), el("button.primary", { id: "assess" }, "Show impact")]);
}

async function content(values) {
  let impact;
  try {
    impact = await post("impact", {
      name: values.name,
      base: values.base,
      path: globsIn(values.path),
      ...listWindow(values),
    });
  } catch (error) {
    if (error.code !== "no_diff" || values.base) throw error;
    return explained("There are no changes to look at", error.message);
  }
  const gaps = impact.notice && notice(impact.notice);
  if (values.name?.trim() && !impact.totals.symbols) return [gaps, await candidates("impact", values)];
  const files = changedFiles(impact);
  if (!impact.totals.symbols && !files.length && !gaps)
    return explained(values.base ? `Nothing has changed since ${values.base}` : "Nothing is uncommitted");

  const list = (title, name, row) => placeList(title, impact[name].map(row), impact.totals[name], values);
  const isReached = Object.keys(AFFECTED).some((name) => impact.totals[name]);
  return [
    gaps,
    list("Errors: uses of deleted names", "errors", affectedRow),
    list(subject(values), "symbols", symbolRow),
    placeList("Other changed files", files, files.length, {}),
    testsToRun(impact, values),
    Object.entries(AFFECTED).map(([name, title]) => list(title, name, affectedRow)),
    impact.totals.symbols > 0 &&
      !isReached &&
      empty(`No caller, subclass, route or test was found${gaps || values.path ? " in what was read" : ""}.`),
    list("Mentions in strings, comments and documents", "mentions", mentionRow),
    moreEntries("impact", values, impact.totals),
  ];
}

function explained(title, cause) {
  const use =
    "Edit some code, or name a symbol, a file or a branch above. You then see what the change touches, and which tests to run.";
  return introduction(title, cause && el("p", {}, cause), el("p", {}, use));
}

function subject({ name, base }) {
  if (name?.trim()) return "If these symbols change";
  return base ? `Symbols changed since ${base}` : "Symbols with uncommitted changes";
}

function symbolRow({ symbol, change }) {
  // What is deleted has no code or graph to lead to.
  const links =
    change === "deleted"
      ? [el("code", {}, symbol.name), el("span.path", {}, where(symbol.file_path))]
      : placeLinks(symbol);
  return placeRow([links, change !== "named" && badge(change, CHANGE_TONES[change])]);
}

function changedFiles({ other_files: outside, unknown_files: unknown }) {
  const row = (file, remark) => placeRow([file, el("span.muted", {}, remark)]);
  return [
    ...outside.map((file) => row(lineLink(file), "changed outside any symbol")),
    ...Object.entries(unknown).map(([path, cause]) => row(el("span.path", {}, path), cause)),
  ];
}

function affectedRow(affected) {
  const { place, through, depth, error, code } = affected;
  const path = el("span.muted", {}, "through ", el("code", {}, through), depth > 1 && `, ${depth} steps away`);
  return placeRow(
    [placeLinks(place), path, error ? badge("deleted name", "bad") : certainty(affected)],
    depth === 1 && code,
  );
}

function testsToRun({ test_files: files, test_command: command, totals }, values) {
  const rows = files.map(({ file_path: file, reason }) => placeRow([lineLink(file), el("span.muted", {}, reason)]));
  const more = !values.all && el("button.link", { onclick: () => showMore("impact", values) }, "List more");
  const caveat =
    files.length < totals.test_files && el("p.muted", {}, "It runs only the files that are listed here. ", more);
  return placeList(
    "Test files to run, a best guess",
    rows,
    totals.test_files,
    values,
    command && [commandLine(command), caveat],
  );
}

function commandLine(command) {
  const text = el("code", { id: "test-command" }, command);
  async function copy() {
    getSelection().selectAllChildren(text);
    try {
      await navigator.clipboard.writeText(command);
      announce("Copied. Run it in the workspace's top folder.");
    } catch {
      announce("The browser does not let this page copy. The command is selected for you.");
    }
  }
  return el("div.command", {}, text, el("button", { id: "copy", onclick: copy }, "Copy"));
}
