// The small pieces that every view is made of.

const ROWS_LISTED = 6;
const ROWS_A_CLICK = 200;
const byId = id => document.getElementById(id);
const byText = new Intl.Collator("en", {numeric: true}).compare;
const number = value => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = share => `${Math.floor(share * 100 + 1e-9)}%`;
const searchText = text => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

// Users' text only ever becomes a text node. An attribute that is a function listens to the event of its name.
function filled(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (value || value === 0) made.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) made.append(child);
  return made;
}

const element = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const shape = (tag, attributes, ...children) => filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const classes = (...names) => names.filter(Boolean).join(" ");
const quiet = (...children) => element("span", {class: "quiet"}, children);
const badge = (kind, text) => element("b", {class: `badge ${kind}`}, text);
const caveat = (...children) => element("p", {class: "caveat"}, children);
const breakable = name => name.split(/(?<=[./_])/).flatMap((piece, at) => at ? [element("wbr", {}), piece] : [piece]);
const separated = (items, separator = ", ") => items.flatMap((item, at) => at ? [separator, item] : [item]);

function refill(parent, ...children) {
  parent.replaceChildren();
  return filled(parent, {}, children);
}

// Shows the first items, and a button for the rest. The address keeps how many are shown under `key`.
function growing(parent, items, make, key, first) {
  const wanted = Number(address.get(`shown ${key}`)) || first;
  const button = element("button", {class: "expand"});
  const show = count => {
    // A button in the place of one last row would save nothing.
    const made = items.slice(parent.children.length, items.length <= count + 1 ? undefined : count).map(make);
    filled(parent, {}, made);
    button.textContent = `…and ${number(items.length - parent.children.length)} more`;
    button.hidden = parent.children.length === items.length;
    return made;
  };
  button.addEventListener("click", () => {
    show(parent.children.length + ROWS_A_CLICK)[0].querySelector("a, summary")?.focus();
    remember({[`shown ${key}`]: parent.children.length});
  });
  show(wanted);
  return button;
}

function list(key, items, make, first = ROWS_LISTED) {
  const made = element("ul", {});
  return items.length > 0 && [made, growing(made, items, item => element("li", {}, make(item)), key, first)];
}

const section = (title, items, ...options) => items.length > 0 && [element("h3", {}, title), list(title, items, ...options)];

const CELL_NAMES = {SQL: "SQL", CODE: "Python", CHARTV2: "chart", TABLE_DISPLAY: "table cell", MARKDOWN: "Markdown"};
const KIND_NAMES = {temporary: "temporary view", path: "files", semantic_model: "semantic model"};

function kindOf(node) {
  if (node.kind === "cell") return CELL_NAMES[node.cellType] ?? (node.cellType || "cell").toLowerCase().replaceAll("_", " ");
  return node.unresolved ? "unknown table" : KIND_NAMES[node.kind] ?? node.kind;
}

const sourceRanks = new Map(sources.toSorted((a, b) => (b.views ?? 0) - (a.views ?? 0) || byText(a.title, b.title)).map((source, at) => [source, at]));
const mostViewedFirst = (one, other) => (sourceRanks.get(one) ?? -1) - (sourceRanks.get(other) ?? -1);
const placeOf = ({file, line}) => [file, line].filter(Boolean).join(":");
const linkTo = (node, column) => element("a", {href: addressOf(node, column)}, breakable(dotted(node.title, column)));

// Many projects have a cell of the same name, so one from elsewhere says where it is.
const placedLink = (node, here, column) => [linkTo(node, column), node.kind === "cell" && node.madeIn !== here && quiet(` in ${node.madeIn.title}`)];

function facts(source, node) {
  const isWeb = /^https?:\/\//.test(source?.link ?? "");
  const rows = [
    ["Made in", node && source && element("a", {href: addressOfSource(source)}, source.title)],
    ["Variable", node?.variable],
    ["Owner", source?.owner],
    ["Views", Number.isInteger(source?.views) && `${number(source.views)} in 30 days`],
    ["Link", isWeb && element("a", {href: source.link, target: "_blank", rel: "noopener noreferrer"}, `Open in ${source.platform}`)],
  ];
  return element("dl", {class: "facts"}, rows.filter(([, value]) => value).map(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));
}

const findingItem = finding => element("div", {class: "finding"},
  badge("gap", finding.code), ` ${finding.message} `,
  element("a", {class: "quiet", href: addressOfLine(finding.node, finding.line)}, breakable(placeOf(finding) || finding.node.title)));
