// Keeps track of the columns and fields that a question has reached. It follows queries/reach.py.

const MAX_FIELDS_OF_A_COLUMN = 2000;
const MAX_PATH_LENGTH = 500;

class Reach {
  columns = new Map();
  size = 0;

  static of(names) {
    const reach = new Reach();
    for (const name of names) reach.add(name, "");
    return reach;
  }

  // Returns whether this is news.
  add(column, path) {
    if (!this.columns.has(column)) this.columns.set(column, new Set());
    const paths = this.columns.get(column);
    if (!paths.has(path) && (paths.size >= MAX_FIELDS_OF_A_COLUMN || path.length > MAX_PATH_LENGTH)) path = "";
    if (paths.has(path)) return false;
    paths.add(path);
    this.size++;
    return true;
  }

  // What is reached of a part, as paths below it, with "" for all of it.
  within({column, field}) {
    const wanted = field && `${field.toLowerCase()}.`;
    return [...this.columns.get(column) ?? []].flatMap(path => (
      !path || wanted.startsWith(`${path.toLowerCase()}.`) ? [""] : path.toLowerCase().startsWith(wanted) ? [path.slice(wanted.length)] : []
    ));
  }

  touches(part) {
    return this.within(part).length > 0;
  }

  partsOf(node) {
    return node.columnNames.flatMap(column => [...this.columns.get(column) ?? []].sort().map(field => ({node, column, field})));
  }
}

// Follows a path through the fields that the node itself computes. Returns the last, and the rest of the path.
function fieldAt(column, path) {
  const member = path && column.fields.find(one => `${path.toLowerCase()}.`.startsWith(`${one.name.toLowerCase()}.`));
  return member ? fieldAt(member, path.slice(member.name.length + 1)) : [column, path];
}

const NO_COLUMN = {ways: [], steps: [], fields: []};
const computing = ({node, column, field}) => fieldAt(node.column(column) ?? NO_COLUMN, field);

function waysInto(part) {
  const [column, rest] = computing(part);
  return column.ways.map(way => rest && way.keepsFields ? {...way, field: dotted(way.field, rest)} : way);
}

// Yields each field of a column that the changes in one input reach, or "" for all of it, with the way that they take.
function* arrivals(column, input, changed) {
  for (const member of column.fields) {
    for (const [path, way] of arrivals(member, input, changed)) yield [dotted(member.name, path), way];
  }
  const isInFields = way => column.fields.some(member => member.ways.some(one => isSameColumn(one, way)));
  for (const way of column.ways.filter(one => one.node === input && !isInFields(one))) {
    for (const below of changed.within(way)) yield [way.keepsFields ? below : "", way];
  }
}

const isSameColumn = (one, other) => one.node === other.node && one.column === other.column;
