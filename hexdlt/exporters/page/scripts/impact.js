// Finds what is downstream of a node or a column. It follows queries/impact.py, and the tests hold the two together.

class Effect {
  values = new Reach();
  uses = new Set();
  unlisted = new Set();
  rows = false;
  doubt = false;

  get size() { return this.values.size + this.uses.size + this.unlisted.size + this.rows + this.doubt; }
  get name() { return this.uses.size ? "breaks" : this.values.size ? "values" : this.rows ? "rows" : "maybe"; }
}

// Returns the effect on each node, the start among them. Each other effect has the `parent` that it first came through.
function effectsOf(start, column) {
  const own = Object.assign(new Effect(), {values: Reach.of(column === undefined ? start.columnNames : [column]), rows: column === undefined});
  const effects = new Map([[start, own]]);
  const pending = [start];
  for (const source of pending) {
    for (const reader of source.readers) {
      const effect = effects.get(reader) ?? Object.assign(new Effect(), {parent: source});
      const before = effect.size;
      spread(source, effects.get(source), reader, effect);
      if (effect.size > before) {
        effects.set(reader, effect);
        pending.push(reader);
      }
    }
  }
  return effects;
}

function spread(input, cause, reader, effect) {
  const changed = cause.values;
  // A table that reads itself has one effect for both, which must not grow while it is read.
  const reached = reader.columns.flatMap(column => [...arrivals(column, input, changed)].map(([path]) => [column.name, path]));
  for (const [column, path] of reached) effect.values.add(column, path);
  for (const use of reader.uses) if (use.node === input && changed.touches(use)) effect.uses.add(use);
  effect.rows ||= cause.rows || [...effect.uses].some(use => !reader.joinKeys.some(key => isSameColumn(key, use)));
  const names = [...changed.columns.keys(), ...cause.unlisted].map(name => name.toLowerCase());
  for (const {nodes: from, inputs, without} of reader.wildcards) {
    const isUnlisted = name => !without.includes(name) && !reader.columnNames.some(one => one.toLowerCase() === name);
    for (const name of from.includes(input) ? names.filter(isUnlisted) : []) effect.unlisted.add(name);
    effect.doubt ||= from.length + inputs.length === 0 || inputs.some(one => one.node === input && changed.columns.has(one.column));
  }
  effect.doubt ||= cause.doubt || (names.length > 0 && reader.partlyTraced);
}

const dependentsIn = effects => [...effects].filter(([, effect]) => effect.parent);

// Code that was not read cannot see a cell, and builds no table from what is downstream of that table.
function possiblyBuiltFrom(reached) {
  const stored = new Set(reached.filter(node => node.isStored));
  const isAboveAll = table => stored.isSubsetOf(reachable([table], "readers"));
  return stored.size ? nodes.filter(node => isUnexplained(node) && !isAboveAll(node)) : [];
}
