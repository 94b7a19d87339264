// The address says what is shown and how, so that Back, a reload and a shared link all bring the same view.

const PREFERENCES = ["theme", "panel"];
let address = new URLSearchParams();

const hashOf = fields => `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== undefined))}`;
const addressOf = (node, column, view) => hashOf({node: node.id, column, view});
const addressOfSource = source => source.project ? addressOf(source.project) : hashOf({pipeline: source.id});
const addressOfLine = (node, line) => hashOf({node: node.id, line: line ?? undefined});

// Changes the view without a new entry in the history. A list repeats its key, and null removes it.
function remember(changes, scrolled = history.state?.scrolled) {
  for (const [key, values] of Object.entries(changes)) {
    address.delete(key);
    for (const value of [values ?? []].flat()) address.append(key, value);
  }
  history.replaceState({scrolled}, "", `#${address}`);
}

// Preferences go along from view to view, and also back. Only a link that is opened for the first time overrides them.
function readAddress(isFirst) {
  const before = address;
  address = new URLSearchParams(location.hash.slice(1));
  const kept = isFirst ? [] : PREFERENCES.filter(key => history.state || !address.has(key));
  remember(Object.fromEntries(kept.map(key => [key, before.get(key)])));
}

// A link gets the preferences as it is followed. One to the same view then adds nothing to the history.
document.addEventListener("click", ({target}) => {
  const link = target.closest('a[href^="#"]');
  const fields = new URLSearchParams(link?.hash.slice(1));
  for (const key of PREFERENCES) fields.delete(key);
  for (const [key, value] of address) if (PREFERENCES.includes(key)) fields.set(key, value);
  link?.setAttribute("href", `#${fields}`);
});

// For a moment after a link is followed, the old view is still shown under the new address.
const isAddressRead = () => history.state !== null && String(new URLSearchParams(location.hash.slice(1))) === String(address);

function toggleIn(key, value) {
  const values = address.getAll(key);
  remember({[key]: values.includes(value) ? values.filter(one => one !== value) : [...values, value]});
}
