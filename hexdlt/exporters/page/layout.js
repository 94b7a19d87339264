// Chooses the nodes around one, and places them in layers from left to right.

const CARD_WIDTH = 208;
const LAYER_GAP = 56;
const CARD_GAP = 22;
const MARGIN = 28;
const NODES_A_SIDE = 40;
const BRANCHES = 6;

// Nearest first. A node with many neighbours shows some, and says how many more there are.
function neighbourhood(starts, path, opened) {
  const chosen = new Set(starts);
  const isOnPath = node => !path || path.lit.has(node) || path.effects.has(node) || node.kind === "project";
  const hidden = [];
  for (const side of ["inputs", "readers"]) {
    const pending = [...starts];
    const seen = new Set(starts);
    for (const node of pending) {
      const extra = opened.get(`${side} ${node.index}`) ?? 0;
      const fresh = node[side].filter(other => !seen.has(other) && isOnPath(other));
      if (path) fresh.sort((a, b) => path.lit.has(b) - path.lit.has(a));
      const room = pending.length - starts.length < NODES_A_SIDE + [...opened.values()].reduce((a, b) => a + b, 0);
      for (const other of fresh.slice(0, (room ? BRANCHES : 0) + extra)) {
        seen.add(other);
        chosen.add(other);
        pending.push(other);
      }
    }
    for (const node of pending) {
      const count = node[side].filter(other => !chosen.has(other) && isOnPath(other)).length;
      if (count) hidden.push({node, side, count});
    }
  }
  return {chosen, hidden};
}

// A node stands right of all that it reads. An edge that closes a cycle is left out of that.
function layered(chosen) {
  const depth = new Map();
  const entered = new Set();
  const pending = [...chosen];
  while (pending.length) {
    const node = pending.at(-1);
    const inputs = node.inputs.filter(input => chosen.has(input));
    if (!entered.has(node)) {
      entered.add(node);
      pending.push(...inputs.filter(input => !entered.has(input)));
    } else if (!depth.has(pending.pop())) {
      depth.set(node, Math.max(-1, ...inputs.map(input => depth.get(input) ?? -1)) + 1);
    }
  }
  // Then each moves up to its first reader, so that a source does not stand far from its only use.
  for (const node of [...depth.keys()].reverse()) {
    const readers = node.readers.filter(reader => depth.get(reader) > depth.get(node));
    if (readers.length) depth.set(node, Math.min(...readers.map(reader => depth.get(reader))) - 1);
  }
  const layers = [];
  for (const node of chosen) (layers[depth.get(node)] ??= []).push(node);
  return layers.filter(Boolean);
}

// Each card is drawn towards its neighbours, sweeping right and back, which uncrosses most edges.
function positions(layers, heightOf) {
  const middle = new Map();
  const settle = (layer, side) => {
    const wanted = new Map(layer.map(node => {
      const near = node[side].filter(other => middle.has(other) && !layer.includes(other)).map(other => middle.get(other));
      return [node, near.length ? near.reduce((a, b) => a + b) / near.length : middle.get(node) ?? 0];
    }));
    layer.sort((a, b) => wanted.get(a) - wanted.get(b));
    let bottom = -Infinity;
    let drift = 0;
    for (const node of layer) {
      const top = Math.max(wanted.get(node) - heightOf(node) / 2, bottom + CARD_GAP);
      bottom = top + heightOf(node);
      middle.set(node, top + heightOf(node) / 2);
      drift += (middle.get(node) - wanted.get(node)) / layer.length;
    }
    for (const node of layer) middle.set(node, middle.get(node) - drift);
  };
  for (let sweep = 0; sweep < 2; sweep++) {
    for (const layer of layers) settle(layer, "inputs");
    for (const layer of [...layers].reverse()) settle(layer, "readers");
  }
  for (const layer of layers) settle(layer, "inputs");
  const highest = Math.min(...[...middle].map(([node, y]) => y - heightOf(node) / 2));
  return new Map(layers.flatMap((layer, at) => layer.map(node => [node, {
    x: MARGIN + at * (CARD_WIDTH + LAYER_GAP),
    y: MARGIN + middle.get(node) - heightOf(node) / 2 - highest,
    height: heightOf(node),
  }])));
}
