// Shows the view that the address names, and wires the buttons.

const COLUMNS_OF_A_LIT_CELL = 4;

function showTheme() {
  if (address.has("theme")) document.documentElement.dataset.theme = address.get("theme");
  else delete document.documentElement.dataset.theme;
}

function showPage(title, content) {
  drawing = null;
  for (const id of ["canvas", "details", "code"]) refill(byId(id));
  byId("page").hidden = false;
  byId("drawing").hidden = byId("panel").hidden = true;
  document.title = title ? `${title} · hexdlt` : "hexdlt lineage";
  refill(byId("page"), content());
  byId("page").scrollTo(0, history.state.scrolled?.page ?? 0);
  byId("page").focus({preventScroll: true});
}

function showDrawing(view, notice) {
  const {node, column, source} = view;
  const title = node ? dotted(node.title, column) : source.title;
  refill(byId("page")).hidden = true;
  byId("drawing").hidden = false;
  document.title = `${title} · hexdlt`;
  refill(byId("subject"), node || !source.project ? title : element("a", {href: addressOfSource(source)}, title));
  refill(byId("notice"), notice).hidden = !notice;
  byId("column-filter").value = address.get("columns") ?? "";
  view.titlesOnly = address.has("titles") ? address.get("titles") === "1" : !node;
  showPanel(view);
  showPicture(view);
  if (history.state.scrolled?.canvas !== undefined) canvas.scrollTo(history.state.scrolled.across, history.state.scrolled.canvas);
  focusPicture();
}

function showNodeView(node) {
  const wanted = address.get("column") ?? undefined;
  const column = [name => name === wanted, name => name.toLowerCase() === wanted?.toLowerCase()].map(test => node.columnNames.find(test)).find(Boolean);
  const view = {node, column, effects: effectsOf(node, column)};
  const notice = wanted !== undefined && column === undefined && `${node.title} has no column ${wanted} in this report. It may have been renamed or removed.`;
  if (address.get("view") === "dependents" && !notice) return showPage(`Dependents of ${dotted(node.title, column)}`, () => dependentsPage(view));
  // A metric or a chart is one number, so all of it is lit.
  const isNumber = node.kind === "cell" && !node.readers.length && node.columnNames.length > 0 && node.columnNames.length <= COLUMNS_OF_A_LIT_CELL;
  showDrawing({...view, ancestry: (column !== undefined || isNumber) && ancestryOf(node, column)}, notice);
}

function route(isFirst) {
  readAddress(isFirst);
  showTheme();
  const page = address.get("page");
  for (const link of byId("pages").children) link.ariaCurrent = link.dataset.page === page ? "page" : null;
  const wanted = address.get("node") ?? address.get("pipeline");
  const node = nodesById.get(wanted) ?? sources.find(source => source.id === wanted)?.nodes[0];
  if (page === "search") showPage("Search", searchPage);
  else if (Object.hasOwn(PAGES, page)) showPage(PAGES[page], () => answerPage(page));
  else if (!node) showPage(null, () => homePage(wanted && `This report has nothing with the id ${wanted}. It may have been renamed or removed.`));
  else if (node.kind === "project" && !(address.get("view") === "graph" && node.madeIn.cells.length)) showPage(node.title, () => projectPage(node.madeIn));
  else if (node.madeIn && (node.kind === "project" || !address.has("node"))) showDrawing({source: node.madeIn});
  else showNodeView(node);
}

function change(setting) {
  remember({...setting, zoom: null}, null);
  const {view} = drawing;
  if ("titles" in setting) view.titlesOnly = setting.titles === 1;
  showPicture(view);
}

const onClick = (id, action) => byId(id).addEventListener("click", action);
onClick("zoom-in", PICTURE_KEYS["+"]);
onClick("zoom-out", PICTURE_KEYS["-"]);
onClick("zoom-fit", PICTURE_KEYS[0]);
onClick("titles", () => change({titles: Number(!drawing.view.titlesOnly), flip: null}));
onClick("fold", () => change({fold: Number(!drawing.plan.isFolded)}));
onClick("show-panel", toggleDetails);
onClick("widen", () => setPanel(address.get("panel") === "wide" ? null : "wide"));
onClick("close", () => {
  setPanel("closed");
  focusPicture();
});
onClick("theme", () => {
  const isDark = address.has("theme") ? address.get("theme") === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  remember({theme: isDark ? "light" : "dark"});
  showTheme();
});
byId("column-filter").addEventListener("input", ({target}) => change({columns: target.value || null}));

for (const scroller of ["canvas", "page", "details"].map(byId)) {
  const scrolled = () => ({...history.state.scrolled, [scroller.id]: scroller.scrollTop, across: canvas.scrollLeft});
  scroller.addEventListener("scrollend", () => scroller.checkVisibility() && isAddressRead() && remember({}, scrolled()));
}

refill(byId("pages"), Object.entries(PAGES).map(([page, title]) => (
  element("a", {href: hashOf({page}), "data-page": page}, title, packed.counts[page] > 0 && [" ", badge(page, number(packed.counts[page]))])
)));
addEventListener("resize", () => drawing && showPicture(drawing.view));
addEventListener("hashchange", () => route(false));
route(true);
