/**
 * The address of a page. Empty choices are left out.
 * @param {string} path
 * @param {Record<string, string | undefined>} [choices]
 */
export function href(path, choices = {}) {
  const query = new URLSearchParams(
    Object.entries(choices).flatMap(([key, value]) => (value ? [[key, value]] : [])),
  );
  return query.size ? `#/${path}?${query}` : `#/${path}`;
}

/**
 * Calls `show` now, and whenever the address changes.
 * @param {(path: string, visit: Visit) => void} show
 */
export function onVisit(show) {
  let stay = new AbortController();
  const arrive = () => {
    stay.abort();
    stay = new AbortController();
    const { signal } = stay;
    const [, path = "", query] = /^#?\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
    const params = new URLSearchParams(query);
    /** @type {Visit["remember"]} */
    const remember = (choices) => {
      if (signal.aborted) return;
      for (const [name, value] of Object.entries(choices)) params.set(name, value ?? "");
      history.replaceState(null, "", href(path, Object.fromEntries(params)));
    };
    show(path, { params, signal, remember });
  };
  addEventListener("hashchange", arrive);
  arrive();
}

/** Draws the current page afresh. */
export function revisit() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}
