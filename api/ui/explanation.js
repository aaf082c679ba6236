// Why a hit ranks where it does.

import { el } from "./dom.js";
import { spaced } from "./format.js";
import { bar } from "./widgets.js";

const WORDING = {
  words: "Words in the code",
  names: "Words in its name",
  defines: "Defines the name",
  literal: "Holds the query",
  meaning: "Meaning",
  no_vector: "In place of meaning",
  file_meaning: "File's meaning",
  file_text: "Words in the file",
  file_names: "Names in the file",
  file_path: "Words in the path",
  file_named: "File is named",
  folder_named: "Folder is named",
  file_size: "Large file",
  file_shallow: "Near the top folder",
  file_central: "Often imported",
  test_or_example: "Test or example",
  repeat_in_file: "Better hit in this file",
  low_confidence: "Low confidence",
};

/** `largest` is the largest share of any hit, so that bars compare across hits. */
export function explanation({ signals, factors }, largest) {
  const row = (name, middle, figure) => el("li", { title: name }, el("span", {}, WORDING[name] ?? spaced(name)), middle, el("span", {}, figure));
  return el(
    "aside.why",
    {},
    el("h3", {}, "Why it ranks here"),
    el(
      "ul",
      {},
      Object.entries(signals).map(([name, share]) => row(name, bar(share, largest, name), `+${share.toFixed(3)}`)),
      Object.entries(factors).map(([name, factor]) => row(name, null, `×${factor.toFixed(2)}`)),
    ),
  );
}
