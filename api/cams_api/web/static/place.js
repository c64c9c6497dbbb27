// The user's place in a page, kept in the address so that Back, reload and a copied link find it.

const query = () => new URLSearchParams(location.hash.split("?")[1]);

// Each part of a page has its own names: the part "Genes" keeps "sort" as "genes.sort".
export function placeOf(title) {
  const part = title.toLowerCase().replaceAll(" ", "-");
  const read = () =>
    Object.fromEntries(
      [...query()]
        .filter(([name]) => name.startsWith(`${part}.`))
        .map(([name, value]) => [name.slice(part.length + 1), value]),
    );
  // It adds no step to the history and draws nothing. An empty value leaves the address.
  function write(values) {
    const [all, url] = [query(), new URL(location)];
    for (const [name, value] of Object.entries(values)) {
      if ((value ?? "") === "") all.delete(`${part}.${name}`);
      else all.set(`${part}.${name}`, value);
    }
    url.hash = (url.hash.split("?")[0] || "#/") + (all.size ? `?${all}` : "");
    history.replaceState(history.state, "", url);
  }
  return { read, write };
}
