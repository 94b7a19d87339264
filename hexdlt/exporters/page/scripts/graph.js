"use strict";
// The graph, unpacked from what graph.py wrote. A node's columns are unpacked only when they are first needed.

function once(make) {
  let made;
  return () => made ??= make();
}

const embedded = name => once(() => JSON.parse(document.getElementById(`${name}-data`).textContent));
const packed = embedded("graph")();
const textAt = position => packed.texts[position];

function inGroupsOf(size, numbers, make) {
  return Array.from({length: numbers.length / size}, (_, at) => make(...numbers.slice(at * size, (at + 1) * size)));
}

// A part is a column of a node, or one of its fields.
const unpackPart = (node, column, field) => ({node: nodes[node], column: textAt(column), field: textAt(field) ?? ""});
const unpackStep = ([text, file, line, alias]) => ({text: textAt(text), file: textAt(file), line, alias: textAt(alias)});

function unpackColumn([name, type, ways, steps, fields]) {
  const unpackWay = ([node, column, field, how, masked, keepsFields]) => (
    {...unpackPart(node, column, field), how: textAt(how), masked: masked > 0, keepsFields: keepsFields > 0}
  );
  const copy = (node, column) => ({...unpackPart(node, column), how: "identity", masked: false, keepsFields: true});
  return {
    name: textAt(name),
    type: textAt(type),
    ways: steps ? ways.map(unpackWay) : inGroupsOf(2, ways, copy),
    steps: steps?.map(unpackStep) ?? [],
    fields: fields?.map(unpackColumn) ?? [],
  };
}

class GraphNode {
  #packed;
  #unpacked;
  readers = [];
  findings = [];

  constructor([id, kind, title, cellType, flags, madeIn, file, line, variable, inputs, code, ...details]) {
    Object.assign(this, {id, title, line, variable, inputs, code});
    Object.assign(this, {kind: textAt(kind), cellType: textAt(cellType), file: textAt(file), madeIn: sources[madeIn]});
    this.inApp = flags.includes("a");
    this.isDrawn = flags.includes("d");
    this.isDeadEnd = flags.includes("e");
    this.failed = flags.includes("f");
    this.incomplete = flags.includes("i");
    this.partlyTraced = flags.includes("p");
    this.unresolved = flags.includes("r");
    this.#packed = details;
  }

  get #details() {
    const [columns, conditions, uses, joinKeys, wildcards] = this.#packed;
    return this.#unpacked ??= {
      columns: new Map(columns.map(unpackColumn).map(column => [column.name, column])),
      conditions: conditions.map(([how, step, parts]) => ({how: textAt(how), step: {...unpackStep(step), how: textAt(how)}, parts: inGroupsOf(3, parts, unpackPart)})),
      uses: inGroupsOf(3, uses, unpackPart),
      joinKeys: inGroupsOf(2, joinKeys, unpackPart),
      wildcards: wildcards.map(([from, inputs, without]) => ({nodes: from.map(at => nodes[at]), inputs: inGroupsOf(2, inputs, unpackPart), without})),
    };
  }

  get columnNames() { return this.#packed[0].map(([name]) => textAt(name)); }
  get columns() { return [...this.#details.columns.values()]; }
  get conditions() { return this.#details.conditions; }
  get uses() { return this.#details.uses; }
  get joinKeys() { return this.#details.joinKeys; }
  get wildcards() { return this.#details.wildcards; }
  get isStored() { return ["table", "topic", "path"].includes(this.kind); }

  column(name) {
    return this.#details.columns.get(name);
  }
}

const sources = packed.sources.map(([id, title, kind, platform, owner, link, published, views, coverage, endToEnd, cells, tabs]) => (
  {id, title, kind, platform, owner, link, published, views, coverage, endToEnd, cells, tabs, nodes: []}
));
const nodes = packed.nodes.map(entry => new GraphNode(entry));
const nodesById = new Map(nodes.map(node => [node.id, node]));

for (const node of nodes) {
  node.inputs = node.inputs.map(at => nodes[at]);
  node.madeIn?.nodes.push(node);
  if (node.kind === "project") node.madeIn.project = node;
  // A project has all of its cells as inputs, but reads only what its query history shows.
  if (node.kind === "project") node.inputs = node.inputs.filter(input => input.kind !== "cell");
  for (const input of node.inputs) input.readers.push(node);
}
// A table cell with no label is only called by its type, which tells none from another.
for (const node of nodes.filter(one => one.title === "table_display" && one.inputs.length)) node.title = `Table of ${node.inputs[0].title}`;
for (const source of sources) {
  source.cells = source.cells.map(at => nodes[at]);
  source.tabs = source.tabs.map(([name, cells]) => ({name, cells: cells.map(at => nodes[at])}));
}
for (const [at, code, message, file, line] of packed.findings) nodes[at]?.findings.push({node: nodes[at], code, message, file, line});

function reachable(starts, side) {
  const found = new Set(starts);
  for (const node of found) for (const other of node[side]) found.add(other);
  return found;
}

const isUnexplained = node => node.isDeadEnd && node.readers.some(reader => reader !== node);
const dotted = (...names) => names.filter(Boolean).join(".");
