// Calling the REST API, and asking for its key when it wants one.

import { el } from "./dom.js";
import { encoded } from "./route.js";
import { ask, field } from "./widgets.js";

const BASE = new URL("../v1/", import.meta.url);
const KEY = "vectr-api-key";
let asking = null;

export const get = (route, values = {}) => request(`${route}?${encoded(values)}`);
export const post = (route, body) => request(route, { method: "POST", body: JSON.stringify(body) });

/** A fragment never reaches a server. It is taken out of the address at once. */
export function takeKeyFromAddress() {
  if (!location.hash.startsWith("#key=")) return;
  sessionStorage.setItem(KEY, new URLSearchParams(location.hash.slice(1)).get("key"));
  history.replaceState(null, "", location.pathname);
}

async function request(route, options = {}) {
  const key = sessionStorage.getItem(KEY) ?? "";
  // A header holds bytes, one to a character.
  const bytes = String.fromCharCode(...new TextEncoder().encode(key));
  const headers = { "Content-Type": "application/json", "X-Api-Key": bytes };
  const response = await fetch(new URL(route, BASE), { ...options, headers }).catch(() => {
    throw new Error("Vectr does not answer. Start it with vectr start.");
  });
  if (response.status === 401) {
    if (key === (sessionStorage.getItem(KEY) ?? "")) await (asking ??= askForKey(key));
    return request(route, options);
  }
  const reply = await response.json().catch(() => ({}));
  if (response.ok) return reply;
  throw new Error(reply.detail?.detail ?? reply.detail?.[0]?.msg ?? `Vectr answered with HTTP ${response.status}.`);
}

async function askForKey(refused) {
  const fields = [
    el("p.muted", {}, refused ? "That key was refused." : "This Vectr needs its key, which this tab will keep."),
    field("API key", el("input", { name: "key", type: "password", required: true, autocomplete: "off" })),
  ];
  const given = await ask("Unlock Vectr", fields, "Unlock", ({ key }) => key.trim());
  asking = null;
  if (given === null) throw Object.assign(new Error("The API key is needed. Reload to give it."), { isFinal: true });
  sessionStorage.setItem(KEY, given);
}
