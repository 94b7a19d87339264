// Chooses what a view draws: its nodes, the edges between them, and the neighbours that are left for later.
// An edge is {from, to, kind}, with `fromColumn` and `toColumn` where it starts or ends at one.

const NODES_A_SIDE = 40;
const BRANCHES = 6;
const NODES_A_CLICK = 24;

const plainEdges = shown => [...shown].flatMap(to => to.inputs.filter(from => shown.has(from)).map(from => ({from, to, kind: "reads"})));

// All that a source makes, with or without what that reads from outside.
function overviewPicture(source, hasInputs) {
  const own = new Set(source.project ? source.cells : source.nodes);
  const outside = new Set([...own].flatMap(node => node.inputs)).difference(own);
  const shown = hasInputs ? own.union(outside) : own;
  return {shown, edges: plainEdges(shown).filter(edge => own.has(edge.to)), hidden: [], outside: outside.size};
}

// Nearest first. A node with many neighbours shows some, and says how many more there are.
function neighbourhoodPicture(start) {
  const shown = new Set([start]);
  const sides = ["inputs", "readers"].map(side => {
    const found = new Set([start]);
    for (const node of found) {
      const fresh = inOrder(node[side].filter(other => !found.has(other)));
      for (const other of fresh.slice(0, (found.size < NODES_A_SIDE ? BRANCHES : 0) + opened(side, node))) found.add(other);
    }
    for (const node of found) shown.add(node);
    return [side, found];
  });
  const hidden = sides.flatMap(([side, found]) => hiddenBeside(found, side, other => !shown.has(other)));
  return {shown, edges: plainEdges(shown), hidden, near: new Set([start, ...start.inputs, ...start.readers])};
}

const inOrder = some => some.toSorted((a, b) => (a.kind === "cell") - (b.kind === "cell") || mostViewedFirst(a.madeIn, b.madeIn));
const opened = (side, node) => NODES_A_CLICK * address.getAll(side).filter(id => id === node.id).length;
const hiddenBeside = (found, side, isHidden) => [...found].map(node => ({node, side, count: node[side].filter(isHidden).length})).filter(one => one.count);
const edgeKind = way => way.masked ? "masked" : ["conditional", "window"].includes(way.how) ? "decides" : way.how ?? "transformation";
const valueEdge = (way, to, toColumn) => ({from: way.node, fromColumn: way.column, to, toColumn, kind: edgeKind(way)});

// The way of a column's values. Where that is too much, `room` limits it to the ways to the most viewed apps.
function pathPicture(view, room, isOpened) {
  const {node: start, effects, ancestry} = view;
  const isWanted = (side, node) => other => (side === "inputs" ? ancestry.values : effects).has(other) && other !== node;
  const above = new Set([start]);
  for (const node of above) {
    const extra = isOpened ? opened("inputs", node) : 0;
    for (const input of node.inputs.filter(isWanted("inputs", node)).slice(0, (above.size < room ? Math.ceil(room / 3) : Number(above.size < NODES_A_SIDE)) + extra)) above.add(input);
  }
  const below = new Set([start]);
  const worth = ([node, effect]) => 2 * node.inApp + (effect.values.size > 0);
  // A view is pictured in many ways before one fits, and may have thousands of dependents.
  view.ranked ??= dependentsIn(effects).sort((a, b) => worth(b) - worth(a) || mostViewedFirst(a[0].madeIn, b[0].madeIn));
  for (let [node] of view.ranked) {
    if (below.size > room) break;
    for (; !below.has(node); node = effects.get(node).parent) below.add(node);
  }
  for (const node of isOpened ? below : []) {
    const fresh = inOrder(node.readers.filter(other => effects.has(other) && !below.has(other)));
    for (const reader of fresh.slice(0, opened("readers", node))) below.add(reader);
  }
  const shown = above.union(below);
  const edges = [...[...above].flatMap(node => edgesAbove(node, ancestry.values)), ...[...below].flatMap(node => edgesBelow(node, effects))];
  // What the values' own nodes join or filter on is on the path too.
  const tested = [...above].flatMap(to => to.inputs.filter(from => !ancestry.values.has(from)).map(from => ({from, to, kind: "use"})));
  const deciders = new Set(tested.map(edge => edge.from).slice(0, room));
  const isHidden = side => other => !shown.has(other) && isWanted(side)(other);
  return {
    shown: shown.union(deciders),
    edges: [...edges, ...tested].filter(({from, to}) => (shown.has(from) || deciders.has(from)) && shown.has(to)),
    hidden: [
      ...hiddenBeside(above, "inputs", other => !shown.has(other) && !deciders.has(other)),
      ...hiddenBeside(below, "readers", isHidden("readers")),
    ],
    lit: new Map([...shown].map(node => [node, new Set([ancestry.values.get(node), effects.get(node)?.values].flatMap(one => [...one?.columns.keys() ?? []]))])),
  };
}

const edgesAbove = (node, values) => values.get(node).partsOf(node).flatMap(part => waysInto(part).map(way => valueEdge(way, node, part.column)));

function edgesBelow(to, effects) {
  return to.inputs.filter(from => effects.has(from)).flatMap(from => {
    const {values, rows} = effects.get(from);
    const edges = [
      ...to.columns.flatMap(column => [...arrivals(column, from, values)].map(([, way]) => valueEdge(way, to, column.name))),
      ...to.uses.filter(use => use.node === from && values.touches(use)).map(use => ({from, fromColumn: use.column, to, kind: "use"})),
    ];
    const isInDoubt = effects.get(to).doubt || effects.get(to).unlisted.size > 0;
    return edges.length ? edges : rows ? [{from, to, kind: "rows"}] : isInDoubt ? [{from, to, kind: "reads"}] : [];
  });
}

// Takes out each node that only passes columns on, and joins the edges around it. A joined edge lists what it `skips`.
function withoutCopies(picture, kept) {
  let {edges} = picture;
  const shown = new Set(picture.shown);
  for (const node of picture.shown) {
    const columns = [...picture.lit?.get(node) ?? node.columnNames];
    const isPlain = node !== kept && !node.inApp && node.inputs.length === 1 && !node.conditions.length && !node.findings.length;
    const isWhole = !picture.hidden.some(one => one.node === node);
    if (!isPlain || !isWhole || !columns.length || !columns.every(column => isCopy({node, column, field: ""}))) continue;
    const [into, outOf] = ["to", "from"].map(end => edges.filter(edge => edge[end] === node));
    if (!into.length || !outOf.length) continue;
    const joined = outOf.flatMap(out => into.filter(one => out.fromColumn === undefined || one.toColumn === out.fromColumn).map(one => (
      {...out, from: one.from, fromColumn: one.fromColumn, skips: [...one.skips ?? [], node, ...out.skips ?? []]}
    )));
    edges = [...edges.filter(edge => edge.from !== node && edge.to !== node), ...joined];
    shown.delete(node);
  }
  return {...picture, shown, edges, folded: picture.shown.size - shown.size};
}
