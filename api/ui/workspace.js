// What the daemon last said of its workspace, and its files' paths as people read them.

import { get } from "./api.js";

export let status = null;
// Each root with what its files' paths are shown to begin with, the innermost first.
let roots = [];

const withSlashes = (path) => (/^([A-Za-z]:|\\)\\/.test(path) ? path.replaceAll("\\", "/") : path);
const lastPart = (path) => withSlashes(path).split("/").pop();

export const workspaceName = () => lastPart(status.workspace_root);

export async function loadStatus() {
  status = await get("status");
  const folders = [status.workspace_root, ...status.extra_roots];
  const names = [];
  for (const name of folders.map(lastPart)) {
    let unique = name;
    for (let number = 2; names.includes(unique); number++) unique = `${name}-${number}`;
    names.push(unique);
  }
  roots = folders.map((folder, at) => ({
    start: `${withSlashes(folder)}/`,
    prefix: folders.length > 1 ? `${names[at]}/` : "",
  }));
  roots.sort((a, b) => b.start.length - a.start.length);
  return status;
}

/** As the command line shows it: relative, and led by its root's name if there are several roots. */
export function shownPath(absolute) {
  const path = withSlashes(absolute);
  const root = roots.find(({ start }) => path.startsWith(start));
  return root ? root.prefix + path.slice(root.start.length) : path;
}
