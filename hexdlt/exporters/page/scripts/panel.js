// The details beside the picture.

const COLUMNS_IN_A_RECIPE = 8;
const LONGEST_GIST = 160;
const CHART_TYPES = ["CHARTV2", "CHART", "METRIC", "EXPLORE", "PIVOT", "MAP", "TABLE_DISPLAY"];
const EFFECTS = {breaks: "filter or join", values: "values", rows: "rows only", maybe: "maybe"};

const linesToAdd = lines => lines && element("pre", {class: "lines", tabindex: 0}, lines);

function fixOf(table) {
  const isOwn = cause => cause.missing.includes(table.title) || cause.places.some(([at]) => table.readers.includes(nodes[at]) && cause.cause.split(" ").includes(table.title));
  const causes = answers().findings.causes.filter(isOwn);
  const isInCatalog = causes.some(cause => cause.missing.length);
  return {causes, short: isInCatalog ? "Fix: add it to the catalog" : causes.some(cause => cause.lines) ? "Fix: set it in hexdlt.yaml" : "See how to fix it"};
}

function fixSection(table) {
  const {causes} = fixOf(table);
  const findings = table.readers.flatMap(reader => reader.findings).filter(({code}) => code.endsWith("-table"));
  const fix = cause => [element("p", {}, cause.cause, " ", element("strong", {}, cause.fix)), linesToAdd(cause.lines)];
  return [element("h3", {}, "Fix"), causes.length ? causes.map(fix) : findings.map(findingItem)];
}

function dependentsSection({node, column, effects}) {
  const dependents = dependentsIn(effects).sort(([a], [b]) => mostViewedFirst(a.madeIn, b.madeIn));
  const item = ([one, effect]) => [placedLink(one), !effect.values.size && [" ", badge("gap", EFFECTS[effect.name])]];
  const isChart = one => one.isDrawn || CHART_TYPES.includes(one.cellType);
  return [
    section("Shown in apps", dependents.filter(([one]) => one.inApp), item),
    section("Charts outside apps", dependents.filter(([one]) => !one.inApp && isChart(one)), item),
    dependents.length > 0 && element("p", {}, element("a", {href: addressOf(node, column, "dependents")}, `${dependents.length > 1 ? "All " : ""}${counted(dependents.length, "dependent")}, as a table`)),
    !dependents.length && node.kind !== "cell" && element("p", {class: "quiet"}, impactCaveats(effects).some(Boolean)
      ? ["No reader of it was found, but that is ", element("a", {href: addressOf(node, column, "dependents")}, "no all-clear"), "."]
      : "Nothing that is traced depends on it."),
  ];
}

// The recipe of a whole wide table is long, so it is made only when it is opened.
function recipeSection({node, column}) {
  const isOpen = column !== undefined || node.columnNames.length <= COLUMNS_IN_A_RECIPE || address.has("recipe");
  if (!isOpen) {
    const click = () => {
      remember({recipe: 1});
      showPanel(drawing.view);
      byId("details").focus();
    };
    return {content: element("button", {class: "expand", click}, `Show the recipe of all ${number(node.columnNames.length)} columns`), openers: []};
  }
  return recipeView(recipeOf(node, column), node.madeIn);
}

function showNode(view) {
  const {node, column} = view;
  const own = column === undefined ? node.columns : [node.column(column)];
  const {content, openers} = recipeSection(view);
  const gist = own.length <= 3 && own.map(inWords).filter(Boolean).join(", ");
  const formula = column !== undefined && own[0].steps.at(-1)?.text.replace(/\s+/g, " ");
  refill(byId("details"),
    element("p", {class: "quiet about"}, column === undefined ? kindOf(node) : ["column of ", linkTo(node)], node.inApp && [" ", badge("app", "in app")]),
    element("h2", {}, column ?? node.title, column !== undefined && element("small", {}, own[0].type && ` ${own[0].type}`)),
    gist ? element("p", {class: "gist"}, gist) : formula && element("code", {class: "formula"}, formula.length > LONGEST_GIST ? `${formula.slice(0, LONGEST_GIST)} …` : formula),
    facts(node.madeIn, node),
    node.unresolved && fixSection(node),
    column === undefined && section("Findings", node.findings, findingItem, 2),
    dependentsSection(view),
    element("h3", {}, "How it is computed"),
    element("div", {class: "recipe"}, content));
  // A column's source opens at its last formula, which for a copy is written further up.
  const isOneNumber = column !== undefined || (node.kind === "cell" && !node.code.length);
  const opener = openers[address.get("step")] ?? (isOneNumber && openers.findLast(one => one.givesValues));
  const finding = node.findings.find(({line}) => address.has("line") ? line === Number(address.get("line")) : node.failed);
  if (finding && !address.has("step")) showCode(node, finding);
  else if (opener) opener.open();
  else showCode(node);
}

function showSource(source) {
  const members = source.project ? source.cells : source.nodes;
  refill(byId("details"),
    element("p", {class: "quiet about"}, source.kind),
    element("h2", {}, source.title),
    facts(source),
    section("Findings", source.nodes.flatMap(node => node.findings), findingItem),
    section("Feeds the projects", projectsFedBy(source), one => element("a", {href: addressOfSource(one)}, one.title)),
    section(source.project ? "Cells" : "Datasets", members, node => linkTo(node), 4 * ROWS_LISTED));
  showCode(null);
}

// An overview needs all the room, so its panel stays closed until it is asked for.
function showPanel(view) {
  const state = view.node ? address.get("panel") : address.has("details") ? null : "closed";
  byId("panel").hidden = state === "closed";
  byId("show-panel").hidden = state !== "closed";
  byId("panel").classList.toggle("wide", address.get("panel") === "wide");
  byId("widen").setAttribute("aria-pressed", address.get("panel") === "wide");
  if (state === "closed") return;
  if (view.node) showNode(view);
  else showSource(view.source);
  byId("details").scrollTop = history.state.scrolled?.details ?? 0;
}

function setPanel(state) {
  const {view} = drawing;
  remember(view.node || state === "wide" ? {panel: state} : {details: state === "closed" ? null : 1, panel: null});
  showPanel(view);
  showPicture(view);
}
