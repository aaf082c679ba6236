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

export function go(view, values) {
  const before = location.href;
  location.hash = href(view, values);
  if (location.href === before) dispatchEvent(new HashChangeEvent("hashchange"));
}
