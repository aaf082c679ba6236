// Numbers and times in words.

const UNITS = [["y", 365 * 86400], ["d", 86400], ["h", 3600], ["m", 60]];

export const number = (value) => value.toLocaleString("en");
export const counted = (count, noun, plural = `${noun}s`) => `${number(count)} ${count === 1 ? noun : plural}`;
export const spaced = (name) => name.replaceAll("_", " ");
export const moment = (seconds) => new Date(seconds * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
export const ago = (seconds) => `${duration(Date.now() / 1000 - seconds)} ago`;

export function duration(seconds) {
  const [unit, length] = UNITS.find(([, length]) => seconds >= length) ?? ["s", 1];
  return `${Math.max(0, Math.floor(seconds / length))}${unit}`;
}

export const relative = (path, root) => (path.startsWith(`${root}/`) ? path.slice(root.length + 1) : path);
