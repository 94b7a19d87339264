// The search box. Every word must occur. What is called exactly that comes first, then what is called the last word.

const MATCHES_LISTED = 30;
const searchBox = byId("search");
const results = byId("results");
let active = 0;
let focusedBefore = null;

const wordsOf = text => searchText(text).split(/[\s.]+/).filter(Boolean);

const searchable = once(() => nodes.map(node => ({
  node,
  names: [node.title, node.variable].filter(Boolean).map(searchText),
  madeIn: searchText(node.madeIn?.title ?? ""),
  columns: node.columnNames.map(name => [name, [searchText(name)]]),
})));

// Each match is a function that gives its address, its name and what it is.
function matches(query) {
  const words = wordsOf(query);
  const [last, ending] = [words.at(-1), `.${words.join(".")}`];
  const ranks = [];
  // `owners` are the names that may stand before this one: those of a column's node, or of a cell's project.
  const consider = (names, owners, context, order, describe) => {
    if (!names.some(name => name.includes(last))) return;
    const text = [...names, ...owners, context].join(" ");
    if (!words.every(word => text.includes(word))) return;
    const isExact = names.some(name => owners.some(owner => `.${wordsOf(owner).join(".")}.${name.replaceAll(" ", ".")}`.endsWith(ending) && (
      // One word of a title is not its name.
      words.length > 1 || !name.includes(" ")
    )));
    const closeness = isExact ? 0 : names.some(name => name === last || name.endsWith(`.${last}`)) ? 1 : names.some(name => name.startsWith(words[0])) ? 2 : 3;
    (ranks[4 * closeness + order] ??= []).push(describe);
  };
  for (const source of words.length ? sources.filter(one => !one.project) : []) {
    consider([searchText(source.title)], [""], "", 0, () => [addressOfSource(source), source.title, source.kind]);
  }
  for (const {node, names, madeIn, columns} of words.length ? searchable() : []) {
    const isCell = node.kind === "cell";
    const where = isCell ? ` in ${node.madeIn.title}` : "";
    consider(names, [madeIn], "", +isCell, () => [addressOf(node), node.title, classes(kindOf(node), node.variable) + where]);
    for (const [name, own] of columns) consider(own, names, madeIn, 2 + isCell, () => [addressOf(node, name), name, `column of ${node.title}${where}`]);
  }
  return ranks.flat();
}

const textsOfPages = once(() => Object.keys(PAGES).map(page => [page, rowsOf(page).map(row => searchText(cellText(row)))]));

function matchingPages(query) {
  const words = searchText(query).split(/\s+/).filter(Boolean);
  return textsOfPages().flatMap(([page, texts]) => {
    const count = texts.filter(text => words.every(word => text.includes(word))).length;
    if (words.every(word => searchText(PAGES[page]).includes(word))) return [[hashOf({page}), PAGES[page], "page"]];
    return count ? [[hashOf({page, filter: query}), PAGES[page], `${counted(count, "row")} on that page`]] : [];
  });
}

function searchPage() {
  const rows = query => matches(query).map(describe => describe()).map(([href, text, what]) => [{text, href}, what]);
  return [element("h1", {}, "Search"), filterable(query => table("Matches", ["Name", "Is"], rows(query), "") || element("p", {}, "Nothing matches."))];
}

function showResults(isOpen) {
  results.hidden = !isOpen;
  searchBox.setAttribute("aria-expanded", isOpen);
  [...results.children].forEach((option, at) => option.setAttribute("aria-selected", at === active));
  if (isOpen) searchBox.setAttribute("aria-activedescendant", `match-${active}`);
  else searchBox.removeAttribute("aria-activedescendant");
  results.children[active]?.scrollIntoView({block: "nearest"});
}

function leaveSearch() {
  searchBox.value = "";
  searchBox.blur();
  focusedBefore?.focus({preventScroll: true});
}

function pick(option) {
  if (!option?.dataset.address) return;
  leaveSearch();
  location.hash = option.dataset.address;
}

function listMatches() {
  const query = searchBox.value.trim();
  const found = matches(query);
  const rest = [hashOf({page: "search", filter: query}), `All ${number(found.length)} matches`, `the first ${MATCHES_LISTED} are above`];
  const options = [...found.slice(0, MATCHES_LISTED).map(describe => describe()), ...query ? matchingPages(query) : []];
  if (found.length > MATCHES_LISTED) options.push(rest);
  refill(results, (options.length ? options : [[null, "", "Nothing matches."]]).map(([href, name, what], at) => (
    element("li", {id: `match-${at}`, role: "option", class: href === rest[0] && "rest", "data-address": href}, name && element("strong", {}, name), element("small", {}, what))
  )));
  active = 0;
  showResults(query !== "");
}

searchBox.addEventListener("input", listMatches);

searchBox.addEventListener("keydown", event => {
  const step = {ArrowDown: 1, ArrowUp: -1}[event.key];
  if (step && !results.hidden) {
    active = (active + step + results.children.length) % results.children.length;
    showResults(true);
    event.preventDefault();
  } else if (event.key === "Enter" && !results.hidden) {
    pick(results.children[active]);
  } else if (event.key === "Escape") {
    leaveSearch();
  }
});

searchBox.addEventListener("focus", event => {
  focusedBefore = event.relatedTarget;
  listMatches();
});
searchBox.addEventListener("blur", () => showResults(false));
// Before the box loses its focus, which would close the list.
results.addEventListener("mousedown", event => event.preventDefault());
results.addEventListener("click", event => pick(event.target.closest("li")));
