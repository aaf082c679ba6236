// The fields for a note's triggers: a group for each, whose conditions must all hold.

import { el } from "./dom.js";
import { choice, field, tick } from "./widgets.js";

const EVENTS = [
  ["", "any"],
  ["session-start", "a session starts"],
  ["post-compaction", "after a compaction"],
  ["prompt-submit", "a prompt is sent"],
  ["pre-edit", "a file is read or edited"],
  ["pre-run", "a command is run"],
  ["pre-commit", "a commit is made"],
];

/** `read` gives the triggers as the API takes them. A group that is left empty is none. */
export function triggerList(triggers) {
  const groups = el("div.stack", {}, triggers.map(triggerGroup));
  function add() {
    groups.appendChild(triggerGroup({})).elements[0].focus();
  }
  const hint = el("span.muted", {}, "With any trigger, it arrives only by its triggers, whatever its kind.");
  const element = el(
    "div.stack",
    {},
    groups,
    el("div.actions", {}, el("button", { type: "button", id: "add-trigger", onclick: add }, "Add a trigger"), hint),
  );
  const read = () => [...groups.children].map(readGroup).filter((trigger) => Object.keys(trigger).length);
  return { element, read };
}

function triggerGroup(trigger) {
  const text = (name, placeholder) => el("input", { name, value: trigger[name], placeholder });
  const time = (name) =>
    el("input", {
      type: "datetime-local",
      step: 1,
      name,
      value: trigger[name] && new Date(trigger[name] * 1000).toISOString().slice(0, 19),
    });
  function remove() {
    const list = group.parentElement;
    group.remove();
    list.parentElement.querySelector("#add-trigger").focus();
    list.dispatchEvent(new Event("change", { bubbles: true }));
  }
  const group = el(
    "fieldset.trigger",
    {},
    el("legend", {}, "Deliver it when all of these hold"),
    field("Event", choice({ name: "event" }, EVENTS, trigger.event)),
    field("A file matches", text("path", "src/*.py")),
    field("A command matches", text("command", "git push*")),
    field("Not before (UTC)", time("not_before")),
    field("Until (UTC)", time("expires_visibility")),
    field(
      "Seconds between deliveries",
      el("input", { type: "number", min: 0, step: "any", name: "cooldown", value: trigger.cooldown }),
    ),
    field("The file has the symbol", text("symbol", "Cart.total")),
    tick("semantic", "The prompt is about it", { id: null, checked: Boolean(trigger.semantic) }),
    el("button", { type: "button", onclick: remove }, "Remove this trigger"),
  );
  return group;
}

function readGroup(group) {
  const valueOf = (control) => (control.type === "checkbox" ? control.checked : control.value.trim());
  return Object.fromEntries(
    [...group.elements]
      .filter((control) => control.name && valueOf(control))
      .map((control) => [control.name, valueOf(control)]),
  );
}
