// The view and its arguments live in the address's fragment, so that Back, reload and links work.

export function encoded(values) {
  return new URLSearchParams(Object.entries(values).filter(([, value]) => value)).toString();
}

export function href(view, values = {}) {
  const query = encoded(values);
  return `#${view}${query && `?${query}`}`;
}

export function currentRoute() {
  const [, view, query] = location.hash.match(/^#?([^?]*)\??(.*)/s);
  return { view, values: Object.fromEntries(new URLSearchParams(query)) };
}

/** Shows a view. `inPlace` adds nothing to the history, and keeps the scroll position. */
export function go(view, values, { inPlace = false } = {}) {
  const address = href(view, values);
  if (inPlace || address === location.hash) history.replaceState(history.state, "", address);
  else history.pushState(null, "", address);
  // At once, and not by `location.hash`, whose event could come after the next key press.
  dispatchEvent(new PopStateEvent("popstate"));
}
