// A project's page: its app, tab by tab, and then its cells in order.

function projectPage(source) {
  const tile = node => element("li", {}, element("a", {class: classes("tile", node.inApp ? "shown" : "cell"), href: addressOf(node)},
    element("small", {}, element("span", {class: "kind"}, kindOf(node)), node.findings.length > 0 && [" ", badge("gap", counted(node.findings.length, "finding"))]),
    element("strong", {}, node.title),
    element("small", {}, gistOf(node))));
  const tabs = source.tabs.filter(tab => tab.cells.length);
  const tab = ({name, cells}, at) => [
    (name || tabs.length > 1) && element("h3", {}, name || `Tab ${at + 1}`),
    element("ul", {class: "tiles"}, cells.map(tile)),
  ];
  const cells = source.cells.map((node, at) => [
    at + 1, nodeCell(node), kindOf(node), node.inputs.map(input => nodeCell(input)), node.columnNames.length, node.inApp ? "yes" : "",
    [...new Set(node.findings.map(finding => finding.code))],
  ]);
  const upstream = upstreamSources().get(source);
  return [
    element("p", {class: "quiet about"}, source.published ? "project" : "project, not published"),
    element("h1", {}, source.title),
    facts(source),
    element("p", {},
      source.cells.length ? `${sizeOf(source)}, with ${percent(source.coverage)} of their columns traced. ` : "It has no cell with data. ",
      upstream.length > 0 && ["It reads from ", cellContent(upstream.map(sourceCell)), ". "].map(part => element("span", {}, part)),
      source.cells.length > 0 && element("a", {href: addressOf(source.project, undefined, "graph")}, "Draw the cells as a graph")),
    source.project.findings.map(findingItem),
    element("h2", {}, "App"),
    tabs.length ? tabs.map(tab) : element("p", {class: "quiet"}, "No cell with data is laid out in an app."),
    filterable(query => [
      table("Cells in order", ["No.", "Cell", "Kind", "Reads", "Columns", "In the app", "Findings"], cells, query),
      table("Read by its query history", ["Table"], source.project.inputs.map(input => [nodeCell(input)]), query),
    ]),
  ];
}
