// Places boxes in layers, so that edges run one way and seldom cross. "Along" is that way, and "across" the other.

const MARGIN = 20;
const SWEEPS = 4;
const STACK_SHARES = [1, 0.85, 0.7, 0.6, 0.5, 0.42, 0.34, 0.25, 0.2, 0.15];

// `sizes` has the {width, height} of each item. Returns each item's box, the points that each edge passes, and the size.
function layOut(sizes, edges, {isDown, layerGap, gap, room}) {
  const [along, across] = isDown ? ["height", "width"] : ["width", "height"];
  const slots = new Map([...sizes].map(([item, size]) => [item, {along: size[along], across: size[across], before: new Set(), after: new Set()}]));
  const links = edges.filter(({from, to}) => from !== to).map(edge => ({edge, from: slots.get(edge.from), to: slots.get(edge.to)}));
  for (const {from, to} of links) connect(from, to);
  const groups = connectedGroups(slots.values()).map(inLayers);
  for (const link of links) link.via = addWaypoints(link);
  for (const layers of groups) place(layers, layerGap, gap, !isDown);
  const extent = stack(groups, {along: room[along], across: room[across]}, layerGap, gap);
  const box = slot => ({[isDown ? "y" : "x"]: slot.start, [isDown ? "x" : "y"]: slot.middle - slot.across / 2, [along]: slot.along, [across]: slot.across});
  return {
    boxes: new Map([...slots].map(([item, slot]) => [item, box(slot)])),
    waypoints: new Map(links.map(({edge, via}) => [edge, via.map(box)])),
    [along]: extent.along,
    [across]: extent.across,
  };
}

function connect(from, to) {
  from.after.add(to);
  to.before.add(from);
}

function connectedGroups(slots) {
  const left = new Set(slots);
  const groups = [];
  for (const first of left) {
    const group = new Set([first]);
    for (const slot of group) for (const other of [...slot.before, ...slot.after]) group.add(other);
    for (const slot of group) left.delete(slot);
    groups.push(group);
  }
  return groups;
}

// A slot stands after all that it reads. An edge that closes a cycle is left out of that.
function inLayers(group) {
  const [order, entered, pending] = [[], new Set(), [...group].reverse()];
  while (pending.length) {
    const slot = pending.at(-1);
    if (!entered.has(slot)) {
      entered.add(slot);
      pending.push(...[...slot.before].filter(other => !entered.has(other)));
    } else if (pending.pop().depth === undefined) {
      slot.depth = Math.max(-1, ...[...slot.before].map(other => other.depth ?? -1)) + 1;
      order.push(slot);
    }
  }
  // Then each moves up to its first reader, so that a source does not stand far from its only use.
  for (const slot of order.toReversed()) {
    const later = [...slot.after].map(other => other.depth).filter(depth => depth > slot.depth);
    if (later.length) slot.depth = Math.min(...later) - 1;
  }
  const layers = [];
  for (const slot of order) (layers[slot.depth] ??= []).push(Object.assign(slot, {layers}));
  return layers;
}

// An edge that skips layers gets a place in each, so that it runs between the cards. Edges from one slot share these.
function addWaypoints({from, to}) {
  if (to.depth - from.depth < 2) return [];
  from.after.delete(to);
  to.before.delete(from);
  const via = [];
  for (let depth = from.depth + 1, last = from; depth < to.depth; depth++) {
    if (!last.onward) {
      last.onward = {along: 0, across: 0, before: new Set(), after: new Set()};
      (from.layers[depth] ??= []).push(last.onward);
      connect(last, last.onward);
    }
    via.push(last = last.onward);
  }
  connect(via.at(-1), to);
  return via;
}

// Each slot is drawn towards its neighbours, sweeping forth and back, which uncrosses most edges.
// With `isEven`, the slots of a layer all become as long as its longest.
function place(layers, layerGap, gap, isEven) {
  const inUse = layers.filter(Boolean);
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const layer of inUse) settle(layer, "before", gap);
    for (const layer of inUse.toReversed()) settle(layer, "after", gap);
  }
  for (const layer of inUse) settle(layer, "before", gap);
  const slots = inUse.flat();
  const top = Math.min(...slots.map(slot => slot.middle - slot.across / 2));
  let start = 0;
  for (const layer of inUse) {
    const depth = Math.max(...layer.map(slot => slot.along));
    for (const slot of layer) Object.assign(slot, {start, middle: slot.middle - top, along: isEven ? depth : slot.along || depth});
    start += depth + layerGap;
  }
  Object.assign(layers, {along: start - layerGap, across: Math.max(...slots.map(slot => slot.middle + slot.across / 2))});
}

// Cells that would overlap form a run, which stands where its slots want to be on average.
function settle(layer, side, gap) {
  for (const slot of layer) {
    const near = [...slot[side]].map(other => other.middle).filter(Number.isFinite);
    slot.wanted = near.length ? near.reduce((a, b) => a + b) / near.length : slot.middle ?? 0;
  }
  layer.sort((a, b) => a.wanted - b.wanted);
  const runs = [];
  let taken = 0;
  for (const slot of layer) {
    slot.middle = taken + slot.across / 2;
    taken += slot.across + gap;
    const run = {slots: [slot], shift: slot.wanted - slot.middle};
    while (runs.at(-1)?.shift > run.shift) {
      const last = runs.pop();
      run.shift = (last.shift * last.slots.length + run.shift * run.slots.length) / (last.slots.length + run.slots.length);
      run.slots = [...last.slots, ...run.slots];
    }
    runs.push(run);
  }
  for (const {slots, shift} of runs) for (const slot of slots) slot.middle += shift;
}

// Groups that no edge joins are set in as many stacks as fill the room best.
function stack(groups, room, layerGap, gap) {
  groups.sort((a, b) => b.along - a.along);
  const total = groups.reduce((sum, group) => sum + group.across + 2 * gap, 0);
  const arrangements = STACK_SHARES.map(share => {
    const [places, extent] = [[], {along: MARGIN, across: 0}];
    let [start, top] = [MARGIN, MARGIN];
    for (const group of groups) {
      if (top > MARGIN && top - MARGIN + group.across / 2 > total * share) [start, top] = [extent.along + layerGap, MARGIN];
      places.push([start, top]);
      Object.assign(extent, {along: Math.max(extent.along, start + group.along), across: Math.max(extent.across, top + group.across)});
      top += group.across + 2 * gap;
    }
    return {places, along: extent.along + MARGIN, across: extent.across + MARGIN};
  });
  const scale = ({along, across}) => Math.min(1, room.along / along, room.across / across);
  const best = arrangements.reduce((one, other) => scale(other) > scale(one) ? other : one);
  groups.forEach((layers, at) => {
    for (const slot of layers.flat()) Object.assign(slot, {start: slot.start + best.places[at][0], middle: slot.middle + best.places[at][1]});
  });
  return best;
}

// A smooth line from one point to another, through the waypoints between.
function curve(from, waypoints, to, isDown) {
  const points = [from, ...waypoints.flatMap(({x, y, width, height}) => [{x, y}, {x: x + width, y: y + height}]), to];
  const axis = isDown ? "y" : "x";
  const spelled = ({x, y}) => `${x.toFixed(1)},${y.toFixed(1)}`;
  const steps = points.slice(1).map((point, at) => {
    const bend = Math.max(16, Math.min(60, Math.abs(point[axis] - points[at][axis]) / 2));
    return `C${spelled({...points[at], [axis]: points[at][axis] + bend})} ${spelled({...point, [axis]: point[axis] - bend})} ${spelled(point)}`;
  });
  return `M${spelled(from)}${steps.join("")}`;
}

function placed(made, {x, y, width, height}) {
  Object.assign(made.style, {left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px`});
  return made;
}
