// The start page: which pipelines feed which apps.

const SOURCES_IN_A_MAP = 40;
const TILE = {width: 236, height: 64};

const upstreamSources = once(() => new Map(sources.map(source => {
  const above = new Set([...reachable(source.nodes, "inputs")].map(node => node.madeIn));
  return [source, [...above].filter(other => other && other !== source).sort(mostViewedFirst)];
})));

const projectsBySource = once(() => {
  const pairs = sources.filter(source => source.project).sort(mostViewedFirst).flatMap(project => upstreamSources().get(project).map(source => [source, project]));
  return Map.groupBy(pairs, ([source]) => source);
});

const projectsFedBy = source => projectsBySource().get(source)?.map(([, project]) => project) ?? [];
const shownIn = source => source.cells.filter(cell => cell.inApp).length;
const sizeOf = source => source.project ? counted(source.cells.length, "cell") : counted(source.nodes.length, "dataset");

function sourceMap() {
  const edges = sources.flatMap(to => {
    const read = new Set(to.nodes.flatMap(node => node.inputs).map(input => input.madeIn));
    return [...read].filter(from => from && from !== to).map(from => ({from, to}));
  });
  const room = {width: Math.min(byId("page").clientWidth - 48, 1160), height: 420};
  const {boxes, waypoints, width, height} = layOut(new Map(sources.map(source => [source, TILE])), edges, {layerGap: 56, gap: 12, room});
  const line = edge => {
    const [from, to] = [boxes.get(edge.from), boxes.get(edge.to)];
    const d = curve({x: from.x + from.width, y: from.y + from.height / 2}, waypoints.get(edge), {x: to.x, y: to.y + to.height / 2});
    return shape("path", {d, class: "reads"});
  };
  const tile = source => element("a", {class: classes("tile", shownIn(source) ? "shown" : source.project && "cell"), href: addressOfSource(source), title: source.title},
    element("strong", {}, source.title),
    element("small", {}, element("span", {class: "kind"}, shownIn(source) ? "app" : source.kind), ` · ${sizeOf(source)}`));
  const stage = element("div", {class: "stage"}, shape("svg", {width, height, "aria-hidden": "true"}, edges.map(line)), [...boxes].map(([source, box]) => placed(tile(source), box)));
  Object.assign(stage.style, {width: `${width}px`, height: `${height}px`, zoom: Math.max(READABLE, Math.min(1, room.width / width))});
  return element("div", {class: "map"}, stage);
}

function homePage(problem) {
  const {coverage} = packed;
  const figure = (value, words) => element("div", {}, element("strong", {}, value), element("span", {}, words));
  const many = test => number(nodes.filter(test).length);
  const shares = source => [percent(source.coverage), percent(source.endToEnd)];
  const projects = sources.filter(source => source.project).sort((a, b) => !shownIn(a) - !shownIn(b) || mostViewedFirst(a, b)).map(source => (
    [sourceCell(source), upstreamSources().get(source).map(sourceCell), source.owner, source.views, source.cells.length, shownIn(source), ...shares(source)]
  ));
  const others = sources.filter(source => !source.project).sort(mostViewedFirst).map(source => (
    [sourceCell(source), source.kind, projectsFedBy(source).map(sourceCell), source.owner, source.nodes.length, ...shares(source)]
  ));
  const unexplained = nodes.filter(isUnexplained).length;
  return [
    problem && element("p", {class: "caveat", role: "alert"}, problem),
    element("h1", {}, "Which column feeds which number?"),
    element("div", {class: "figures"},
      figure(many(node => node.kind === "table"), "tables"),
      figure(many(node => node.kind === "cell"), "cells"),
      figure(many(node => node.inApp), "shown in apps"),
      figure(percent(coverage.coverage), `of ${counted(coverage.columns, "column")} have no finding`),
      figure(percent(coverage.end_to_end_coverage), "are traced to their origins")),
    unexplained > 0 && element("p", {class: "quiet"}, "The reading ends at ", element("a", {href: hashOf({page: "findings"})}, counted(unexplained, "unexplained table")), "."),
    sources.length > 0 && sources.length <= SOURCES_IN_A_MAP && sourceMap(),
    filterable(query => [
      table("Pipelines and other sources", ["Source", "Kind", "Feeds", "Owner", "Datasets", "Traced", "End to end"], others, query),
      table("Projects", ["Project", "Reads from", "Owner", "Views", "Cells", "In the app", "Traced", "End to end"], projects, query),
    ]),
  ];
}
