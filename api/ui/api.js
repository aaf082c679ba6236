// Calling the REST API, and asking for its key when it wants one.

import { ask } from "./dialog.js";
import { el } from "./dom.js";
import { encoded } from "./route.js";
import { field } from "./widgets.js";

const BASE = new URL("../v1/", import.meta.url);
const KEY = "vectr-api-key";
// A little over the longest that the daemon lets a search run.
const LIMIT_SECONDS = 45;
// What a reverse proxy answers when the daemon is gone, and the daemon while it starts or cannot use its disk.
const UNAVAILABLE = [502, 503, 504];
let asking = null;

/** `code` is the API's name for the cause. A transient error may pass by itself, so the request is worth repeating. */
class ApiError extends Error {
  constructor(message, { code = "", isTransient = false } = {}) {
    super(message);
    Object.assign(this, { code, isTransient });
  }
}

export const get = (route, values = {}, seconds = LIMIT_SECONDS) => request(`${route}?${encoded(values)}`, { seconds });

/** With a note's `version`, the change is refused if that note has changed since. */
export const post = (route, body, version) => request(route, { method: "POST", body: JSON.stringify(body), version });

/** A fragment never reaches a server. It is taken out of the address at once. */
export function takeKeyFromAddress() {
  if (!location.hash.startsWith("#key=")) return;
  sessionStorage.setItem(KEY, new URLSearchParams(location.hash.slice(1)).get("key"));
  history.replaceState(null, "", location.pathname);
}

async function request(route, options) {
  const key = sessionStorage.getItem(KEY) ?? "";
  const { status, reply } = await exchange(route, key, options);
  if (status === 200) return reply;
  if (status === 401) {
    if (key === (sessionStorage.getItem(KEY) ?? "")) await (asking ??= askForKey(key));
    return request(route, options);
  }
  const code = reply.detail?.error ?? "";
  const message = reply.detail?.detail ?? reply.detail?.[0]?.msg ?? `Vectr answered with HTTP ${status}.`;
  throw new ApiError(message, { code, isTransient: UNAVAILABLE.includes(status) && !code.endsWith("_mode") });
}

async function exchange(route, key, { method, body, version, seconds = LIMIT_SECONDS }) {
  // A header holds bytes, one to a character.
  const headers = {
    "Content-Type": "application/json",
    "X-Api-Key": String.fromCharCode(...new TextEncoder().encode(key)),
  };
  if (version) headers["If-Match"] = version;
  const signal = AbortSignal.timeout(seconds * 1000);
  try {
    const response = await fetch(new URL(route, BASE), { method, body, headers, signal, cache: "no-store" });
    // A reverse proxy's error page is no JSON.
    const reply = await (response.ok ? response.json() : response.json().catch(() => ({})));
    return { status: response.status, reply };
  } catch {
    if (signal.aborted) throw new ApiError(`Vectr gave no answer within ${seconds} seconds.`);
    throw new ApiError("Vectr could not be reached.", { isTransient: true });
  }
}

async function askForKey(refused) {
  const fields = [
    el("p.muted", {}, refused ? "That key was refused." : "This Vectr needs its key, which this tab will keep."),
    field("API key", el("input", { name: "key", type: "password", required: true, autocomplete: "off" })),
  ];
  const given = await ask("Unlock Vectr", fields, "Unlock", ({ key }) => key.trim());
  asking = null;
  if (given === null) throw new ApiError("The API key is needed.", { code: "no_key" });
  sessionStorage.setItem(KEY, given);
}
