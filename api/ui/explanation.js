// Why a hit ranks where it does.

import { el } from "./dom.js";
import { spaced } from "./format.js";
import { bar } from "./widgets.js";

const SHOWN_SIGNALS = 6;

const SIGNALS = {
  words: "Its code has your words",
  names: "Its name has your words",
  defines: "It defines a name you gave",
  literal: "It has your text as typed",
  message: "It makes this message",
  meaning: "It is close in meaning",
  no_vector: "Its meaning is not known yet",
  file_meaning: "Its file is close in meaning",
  file_text: "Its file has your words",
  file_names: "Its file's names have your words",
  file_path: "Its path has your words",
  file_named: "You named its file",
  folder_named: "You named its folder",
  file_topic: "Its file is named for your topic",
  file_size: "Big files hold more answers",
  file_shallow: "Its file is near the top folder",
  file_central: "Its file is often imported",
  title: "Its code fits your first line",
  file_title: "Its file fits your first line",
  title_names: "Its name fits your first line",
  prose_names: "Its name fits your sentences",
  file_defines: "Its file defines names you gave",
  member: "You named it and its class",
  handles: "It handles something you named",
  name_covered: "You used its name's words",
  mentions: "It uses names you gave",
  quoted: "You quoted its lines",
  callee: "Code that you named calls it",
  helper: "A good match calls it",
  frame: "The trace passes through it",
  innermost: "It is deep in the trace",
  file_frame: "The trace passes through its file",
  file_message: "Its file makes the error message",
  file_module: "You named its module",
  folder_matches: "Good matches share its folder",
  file_imported: "Good matches import its file",
  file_support: "More of its file matches too",
  function: "Faults are mostly in functions",
  internal: "Faults are often in private code",
  branches: "It has many conditions",
};

const FACTORS = {
  test_or_example: "it is a test or an example",
  generated_or_vendored: "it is generated or vendored",
  not_source: "it is not source code",
  repeat_in_file: "its file has a better hit",
  below_leads: "other hits were pointed at directly",
  low_confidence: "nothing fits the query well",
};

const percent = (part) => `${Math.round(100 * part)}%`;
const sumOf = (entries) => entries.reduce((sum, [, share]) => sum + share, 0);

export const LEGEND = "Beside each hit, a bar is one reason's part in its score.";

export function explanation({ signals, factors }) {
  const all = Object.entries(signals);
  const total = sumOf(all) || 1;
  const shown = all.slice(0, SHOWN_SIGNALS).map(([name, share]) => [SIGNALS[name] ?? spaced(name), share]);
  if (all.length > SHOWN_SIGNALS) shown.push(["Smaller reasons", sumOf(all.slice(SHOWN_SIGNALS))]);
  const row = ([words, share]) =>
    el("li", {}, el("span", {}, words), bar(share, total, words), el("span", {}, percent(share / total)));
  const lowered = ([name, factor]) =>
    el("p", {}, `Lowered by ${percent(1 - factor)}, since ${FACTORS[name] ?? spaced(name)}.`);
  return el(
    "aside.why",
    {},
    el("h3", {}, "Why it ranks here"),
    el("ul", {}, shown.map(row)),
    Object.entries(factors).map(lowered),
  );
}
