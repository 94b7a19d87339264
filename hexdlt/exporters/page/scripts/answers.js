// The pages of answers: what depends on something, and what answers.py wrote about the whole estate.

const PAGES = {broken: "Broken now", sensitive: "Personal data", unused: "Unused", findings: "Findings"};
const answers = embedded("answers");

function impactCaveats(effects) {
  const reached = [...effects.keys()];
  const unexplained = possiblyBuiltFrom(reached);
  const endsAlike = (one, other) => [one, other].map(node => `.${node.title.toLowerCase()}`).sort((a, b) => b.length - a.length).reduce((long, short) => long.endsWith(short));
  const tables = reached.filter(node => node.kind === "table" && !node.unresolved);
  const lookalikes = nodes.filter(node => node.unresolved && tables.some(one => endsAlike(one, node)));
  const named = some => element("span", {}, cellContent(some.map(node => nodeCell(node))));
  return [
    unexplained.length > 0 && caveat("Nothing that was read makes ", named(unexplained), ", so more may be built from this than is shown."),
    lookalikes.length > 0 && caveat("Readers of ", named(lookalikes), " are left out. The names do not resolve, and may mean a table here."),
    packed.blindSpots > 0 && caveat(`Source that could not be followed may hide more (${counted(packed.blindSpots, "place")}). `, element("a", {href: hashOf({page: "findings"})}, "See the findings.")),
  ];
}

function dependentsPage({node, column, effects}) {
  const rows = dependentsIn(effects).sort(([a], [b]) => b.inApp - a.inApp || mostViewedFirst(a.madeIn, b.madeIn)).map(([one, effect]) => [
    nodeCell(one), kindOf(one), one.madeIn && sourceCell(one.madeIn), one.inApp ? "yes" : "", EFFECTS[effect.name],
    one.columnNames.filter(name => effect.values.columns.has(name)), one.madeIn?.owner, one.madeIn?.views,
  ]);
  return [
    element("p", {class: "quiet about"}, "what depends on"),
    element("h1", {}, linkTo(node, column)),
    !rows.length && element("p", {}, "No reader of it was found."),
    impactCaveats(effects),
    filterable(query => table("Dependents", ["Name", "Kind", "Made in", "In an app", "Effect", "Columns", "Owner", "Views"], rows, query)),
  ];
}

function linked(cell) {
  if (Array.isArray(cell)) return cell.map(linked);
  if (cell?.node === undefined) return cell;
  const node = nodes[cell.node];
  return {text: cell.text ?? dotted(node.title, cell.column), href: addressOf(node, node.columnNames.find(name => `${cell.column}.`.startsWith(`${name}.`)))};
}

const causeRow = ({code, cause, fix, places}) => [code, cause, fix, places.map(([at, file]) => [nodes[at]?.title, nodes[at]?.madeIn?.title, file])];

// The entries of several causes go under one heading, such as `tables:`.
function mergedLines(causes) {
  const sections = new Map();
  let section;
  for (const line of [...new Set(causes.map(cause => cause.lines).filter(Boolean))].flatMap(lines => lines.split("\n"))) {
    if (line.startsWith(" ")) section.push(line);
    else section = sections.get(line) ?? sections.set(line, []).get(line);
  }
  return [...sections].flat(2).filter((line, at, all) => line !== all[at - 1]).join("\n");
}

function fixItem(causes) {
  const place = ([node, file, line]) => [
    nodes[node] && placedLink(nodes[node]), " ",
    element("small", {}, element(nodes[node] ? "a" : "span", {class: "quiet", href: nodes[node] && addressOfLine(nodes[node], line)}, placeOf({file, line}))),
  ];
  const causeItem = ({cause, columns, places}) => [
    element("p", {}, `${cause} `, element("small", {}, `${counted(places.length, "place")}, costs ${counted(columns, "column")}`)),
    list(`places ${cause}`, places, place, 3),
  ];
  return element("div", {class: "cause"},
    element("h2", {}, badge("gap", causes[0].code), ` ${causes[0].fix}`),
    list(`causes ${causes[0].cause}`, causes, causeItem, 3),
    linesToAdd(mergedLines(causes)));
}

const unexplainedRows = () => nodes.filter(isUnexplained).map(node => [nodeCell(node), node.readers.map(reader => nodeCell(reader))]).sort((a, b) => b[1].length - a[1].length);

// All that a filter on the page can find.
function rowsOf(name) {
  const {tables, causes} = answers()[name];
  return [...tables.flatMap(([, , rows]) => linked(rows)), ...causes ? [...causes.map(causeRow), ...unexplainedRows()] : []];
}

function findingsContent(causes, query) {
  const matching = causes.filter(cause => holdsAll(query)(causeRow(cause)));
  const unexplained = table("Unexplained tables", ["Table", "Read by"], unexplainedRows(), query);
  return [
    matching.length < causes.length && element("p", {class: "quiet"}, `${number(matching.length)} of ${counted(causes.length, "cause")}`),
    list("fixes", [...Map.groupBy(matching, cause => cause.code + cause.fix).values()], fixItem, 20),
    unexplained && [unexplained, element("p", {class: "quiet"}, `Nothing that was read makes these, so they may be built from anything. ${packed.unexplainedFix}`)],
  ];
}

function answerPage(name) {
  const {verdict, notes, tables, causes} = answers()[name];
  return [
    element("h1", {}, PAGES[name]),
    element("p", {class: "gist"}, verdict),
    notes.map(note => caveat(note)),
    rowsOf(name).length > 0 && filterable(query => [
      causes && findingsContent(causes, query),
      tables.map(([title, headings, rows]) => table(title, headings, linked(rows), query)),
    ]),
  ];
}
