// The index: progress, processes, languages and skipped files, kept up to date.

import { get } from "./api.js";
import { el, show } from "./dom.js";
import { ago, counted, duration, number, spaced } from "./format.js";
import { badge, bar, empty, notice, panel, table } from "./widgets.js";

const POLL_MS = 2000;
const MOST_LISTED = 500;
const JOBS = { publish: "parsing", embed: "embedding", build_base: "building the vector base", embed_memory: "embedding notes" };

export async function indexView(_, { signal }) {
  const [top, languages, skipped, workers] = [el("div.stack"), el("div"), el("div"), el("div")];
  let skippedBefore;
  async function refresh() {
    const [status, activity] = await Promise.all([get("status"), get("workers")]);
    show(top, problems(status), figures(status), tiers(status));
    show(languages, languageTable(status.languages));
    show(workers, processTable(activity));
    // Drawn only on a change, so that a list which is open stays so.
    const tallies = JSON.stringify(status.skipped);
    if (tallies !== skippedBefore) show(skipped, skippedGroups(status.skipped));
    skippedBefore = tallies;
  }
  async function poll() {
    if (signal.aborted) return;
    try {
      if (!document.hidden) await refresh();
    } catch (error) {
      show(top, notice(error.message, "bad"));
      if (error.isFinal) return;
    }
    setTimeout(poll, POLL_MS);
  }
  await refresh();
  setTimeout(poll, POLL_MS);
  const columns = el("div.columns", {}, panel("Languages", languages), panel("Workers and queue", workers));
  return [top, columns, panel("Skipped files", skipped)];
}

function problems(status) {
  const texts = new Set([status.model_error, status.memory_model_error, ...status.warnings]);
  return [...texts].filter(Boolean).map((text) => notice(text));
}

function figures(status) {
  const shown = { Files: status.indexed_files, Chunks: status.total_chunks, Symbols: status.symbol_count, Notes: status.notes_count };
  const figure = ([label, value]) => el("div.card", {}, el("dt", {}, label), el("dd", {}, number(value)));
  return el("dl.figures", {}, Object.entries(shown).map(figure));
}

function tiers(status) {
  if (status.mode === "memory-only") return notice("Code is not indexed, since Vectr runs with --memory-only.", "plain");
  const { indexed_files: files, watcher_pending_files: pending, vectors_done: done, vectors_total: total } = status;
  const changed = status.last_indexed === "never" ? "" : ` · last indexed ${ago(Date.parse(status.last_indexed) / 1000)}`;
  const words = pending ? `${counted(pending, "file")} to go` : status.searchable ? counted(files, "file") : "scanning";
  const vectors = `${number(done)} of ${counted(total, "vector")} · ${status.model_progress ?? status.embed_model}`;
  const vectorState = status.fully_ready ? "ready" : status.model_error ? "stopped" : "working";
  return el(
    "div.columns",
    {},
    tier("Terms and symbols", status.searchable && !pending ? "ready" : "working", files, files + pending, words + changed),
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
  const doing = (each) => (each.job ? badge(JOBS[each.job] + (each.files ? ` ${counted(each.files, "file")}` : ""), "accent") : each.role === "worker" && badge("idle"));
  const row = (each) => [[each.role, doing(each)], String(each.pid), `${number(Math.round(each.memory_bytes / 2 ** 20))} MiB`, duration(each.seconds)];
  const jobs = Object.entries(waiting).map(([kind, count]) => `${counted(count, "job")} for ${JOBS[kind]}`);
  return [
    processes.length > 0 && table(["Process", "PID", "Memory", "Up"], processes.map(row)),
    el("p.muted", {}, jobs.length ? `Waiting: ${jobs.join(", ")}.` : "The queue is empty."),
  ];
}

function skippedGroups(tallies) {
  const groups = Object.entries(tallies).map(([reason, count]) => {
    const list = el("div");
    const ontoggle = async (event) => event.target.open && show(list, await skippedList(reason).catch((error) => notice(error.message, "bad")));
    return el("details", { ontoggle }, el("summary", {}, spaced(reason), badge(number(count))), list);
  });
  return groups.length ? groups : empty("No file is skipped.");
}

async function skippedList(reason) {
  const files = (await get("skipped")).files.filter((file) => file.reason === reason);
  return [
    el("p.muted", {}, files[0]?.explanation),
    el("ul.paths", {}, files.slice(0, MOST_LISTED).map((file) => el("li", {}, file.path))),
    files.length > MOST_LISTED && el("p.muted", {}, `And ${number(files.length - MOST_LISTED)} more; vectr status --skipped lists all.`),
  ];
}
