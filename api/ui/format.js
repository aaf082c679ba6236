// Numbers, times and reasons in words.

const UNITS = [
  ["y", 365 * 86400],
  ["d", 86400],
  ["h", 3600],
  ["m", 60],
];
const EVENTS = {
  "session-start": "the start of a session",
  "post-compaction": "a compaction of the context",
  "prompt-submit": "a prompt",
  "pre-edit": "a file being read or edited",
  "pre-run": "a command",
  "pre-commit": "a commit",
};

export const number = (value) => value.toLocaleString("en");
export const counted = (count, noun, plural = `${noun}s`) => `${number(count)} ${count === 1 ? noun : plural}`;
export const spaced = (name) => name.replaceAll("_", " ");
export const moment = (seconds) =>
  new Date(seconds * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
export const ago = (seconds) => `${duration(Date.now() / 1000 - seconds)} ago`;

export function duration(seconds) {
  const [unit, length] = UNITS.find(([, length]) => seconds >= length) ?? ["s", 1];
  return `${Math.max(0, Math.floor(seconds / length))}${unit}`;
}

/** Why a note came or did not, without the names of events. */
export function plainReason(why) {
  const inWords = (whole, lead, name) =>
    EVENTS[name] ? `${lead === "event" ? "it comes with" : lead} ${EVENTS[name]}` : whole;
  return why.replace(/\b(event|it waits for) ([\w-]+)/g, inWords);
}
