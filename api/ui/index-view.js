// The index: progress, processes, languages and skipped files, kept up to date.

import { get } from "./api.js";
import { el, show } from "./dom.js";
import { ago, counted, duration, number, spaced } from "./format.js";
import { badge, bar, empty, notice, panel, table } from "./widgets.js";
import { loadStatus, status as latestStatus } from "./workspace.js";

const POLL_MS = 2000;
const MOST_LISTED = 500;
const JOBS = {
  publish: "parsing",
  fold: "merging edits",
  references: "finding references",
  embed: "embedding",
  build_base: "building the vector base",
  embed_memory: "embedding notes",
};

export const indexView = { content };

async function content(_, { signal }) {
  const [top, languages, skipped, workers] = [el("div.stack"), el("div"), el("div"), el("div")];
  let skippedFiles = null;
  async function refresh(status) {
    // The list can be long, so it is followed only while some of it is in sight.
    const needsFiles = Object.keys(status.skipped).length > 0 && (!skippedFiles || skipped.querySelector("[open]"));
    const [activity, listed] = await Promise.all([get("workers"), needsFiles && get("skipped")]);
    if (listed) skippedFiles = listed.files;
    show(top, problems(status), figures(status), tiers(status));
    show(languages, languageTable(status.languages));
    show(workers, processTable(activity));
    updateSkipped(skipped, status.skipped, skippedFiles ?? []);
  }
  async function poll() {
    if (signal.aborted) return;
    try {
      if (!document.hidden) await refresh(await loadStatus());
    } catch (error) {
      show(top, notice(error.message, "bad"));
      if (error.code === "no_key") return;
    }
    setTimeout(poll, POLL_MS);
  }
  await refresh(latestStatus);
  setTimeout(poll, POLL_MS);
  const columns = el("div.columns", {}, panel("Languages", languages), panel("Workers and queue", workers));
  return [top, columns, panel("Skipped files", skipped)];
}

function problems(status) {
  const texts = new Set([status.model_error, status.memory_model_error, ...status.warnings]);
  return [...texts].filter(Boolean).map((text) => notice(text));
}

function figures(status) {
  const shown = {
    Files: status.indexed_files,
    Chunks: status.total_chunks,
    Symbols: status.symbol_count,
    Notes: status.notes_count,
  };
  const figure = ([label, value]) => el("div.card", {}, el("dt", {}, label), el("dd", {}, number(value)));
  return el("dl.figures", {}, Object.entries(shown).map(figure));
}

function tiers(status) {
  if (status.mode === "memory-only")
    return notice("Code is not indexed, since Vectr runs with --memory-only.", "plain");
  const { indexed_files: files, watcher_pending_files: pending, vectors_done: done, vectors_total: total } = status;
  const changed =
    status.last_indexed === "never" ? "" : ` · last indexed ${ago(Date.parse(status.last_indexed) / 1000)}`;
  const words = pending ? `${counted(pending, "file")} to go` : status.searchable ? counted(files, "file") : "scanning";
  const vectors = `${number(done)} of ${counted(total, "vector")} · ${status.model_progress ?? status.embed_model}`;
  const vectorState = status.fully_ready ? "ready" : status.model_error ? "stopped" : "working";
  return el(
    "div.columns",
    {},
    tier(
      "Terms and symbols",
      status.searchable && !pending ? "ready" : "working",
      files,
      files + pending,
      words + changed,
    ),
    tier("Vectors", vectorState, done, total, vectors),
  );
}

function tier(title, state, done, total, detail) {
  const tone = { ready: "good", working: "accent", stopped: "bad" }[state];
  return panel([title, badge(state, tone)], bar(done, total, title), el("p.muted", {}, detail));
}

function languageTable(languages) {
  if (!languages.length) return empty("Nothing is indexed.");
  const all = languages.reduce((sum, each) => sum + each.chunks, 0);
  const row = (each) => [
    [each.language, each.symbols && badge("symbols")],
    number(each.files),
    number(each.chunks),
    bar(each.chunks, all, `Chunks of ${each.language}`),
  ];
  return table(["Language", "Files", "Chunks", "Share"], languages.map(row));
}

function processTable({ processes, waiting_jobs: waiting }) {
  const doing = (each) =>
    each.job
      ? badge(JOBS[each.job] + (each.files ? `, ${counted(each.files, "file")}` : ""), "accent")
      : each.role === "worker" && badge("idle");
  const row = (each) => [
    [each.role, doing(each)],
    String(each.pid),
    `${number(Math.round(each.memory_bytes / 2 ** 20))} MiB`,
    duration(each.seconds),
  ];
  const jobs = Object.entries(waiting).map(([kind, count]) => `${counted(count, "job")} for ${JOBS[kind]}`);
  return [
    processes.length > 0 && table(["Process", "PID", "Memory", "Up"], processes.map(row)),
    el("p.muted", {}, jobs.length ? `Waiting: ${jobs.join(", ")}.` : "The queue is empty."),
  ];
}

/** Only what has changed is drawn again, so that a group stays open, scrolled and focused. */
function updateSkipped(container, tallies, files) {
  const reasons = Object.keys(tallies);
  if (!reasons.length) return show(container, empty("No file is skipped."));
  for (const child of [...container.children]) if (!reasons.includes(child.dataset.reason)) child.remove();
  for (const reason of reasons) {
    const group = container.children.namedItem(`skipped-${reason}`) ?? container.appendChild(skippedGroup(reason));
    const own = files.filter((file) => file.reason === reason);
    const listed = own.slice(0, MOST_LISTED).map((file) => file.path);
    const [explanation, list, rest] = group.lastChild.children;
    group.querySelector(".badge").textContent = number(tallies[reason]);
    explanation.textContent = own[0]?.explanation ?? "";
    rest.textContent =
      own.length > MOST_LISTED ? `And ${number(own.length - MOST_LISTED)} more; vectr status --skipped lists all.` : "";
    if (list.textContent !== listed.join("")) {
      const { scrollTop } = list;
      show(
        list,
        listed.map((path) => el("li", {}, path)),
      ).scrollTop = scrollTop;
    }
  }
}

function skippedGroup(reason) {
  const body = el("div", {}, el("p.muted"), el("ul.paths", { tabindex: 0 }), el("p.muted"));
  return el(
    "details",
    { id: `skipped-${reason}`, "data-reason": reason },
    el("summary", {}, spaced(reason), badge("")),
    body,
  );
}
