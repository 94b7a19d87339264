// Works out how a number is computed. It follows queries/explain.py, and the tests hold the two together.

// Returns what feeds the values, and what decides the rows, each as a reach by node.
function ancestryOf(start, column) {
  const values = new Map([[start, Reach.of(column === undefined ? start.columnNames : [column])]]);
  const filters = new Map();
  const follow = (reached, parts) => {
    for (const part of parts) {
      if (!reached.has(part.node)) reached.set(part.node, new Reach());
      if (reached.get(part.node).add(part.column, part.field)) parts.push(...waysInto(part));
    }
  };
  follow(values, values.get(start).partsOf(start).flatMap(waysInto));
  const upstream = inputsFirst(start);
  follow(filters, upstream.flatMap(node => node.conditions.flatMap(condition => condition.parts)));
  return {values, filters, upstream};
}

function inputsFirst(start) {
  const [order, seen, stack] = [[], new Set([start]), [start]];
  while (stack.length) {
    const next = stack.at(-1).inputs.find(input => !seen.has(input));
    if (next) stack.push(next);
    else order.push(stack.pop());
    seen.add(next);
  }
  return order;
}

function recipeOf(start, column) {
  const {values, filters, upstream} = ancestryOf(start, column);
  const recipe = {sources: [], hops: [], copies: [], unexplained: upstream.filter(isUnexplained)};
  for (const node of upstream) {
    const [feeding, deciding] = [values, filters].map(reached => reached.get(node)?.partsOf(node) ?? []);
    const isStart = part => !waysInto(part).length && !computing(part)[0].steps.length;
    const isSource = !node.inputs.length && node.kind !== "cell";
    const starts = {node, values: feeding.filter(isStart), uses: deciding.filter(one => isStart(one) && !values.get(node)?.touches(one))};
    const hasStarts = isSource || starts.values.length + starts.uses.length > 0;
    if (hasStarts) recipe.sources.push({...starts, findings: isSource ? node.findings : []});
    if (isSource) continue;
    const clauses = clausesOf(node, byName(feeding.map(asComputed)), byName(deciding.map(asComputed)));
    if (clauses.length || node.findings.length) recipe.hops.push({node, clauses, rowsOnly: !feeding.length});
    else if (!hasStarts && node !== start) recipe.copies.push(node);
  }
  return recipe;
}

const partName = part => dotted(part.column, part.field);
const byName = parts => new Map(parts.map(part => [partName(part), part]));

// The formula of `payload.fare` may be the one for all of `payload`.
function asComputed(part) {
  const [, rest] = computing(part);
  return {...part, field: part.field.slice(0, part.field.length - rest.length).replace(/\.$/, "")};
}

function clausesOf(node, feeding, deciding) {
  const only = [...deciding].filter(([name]) => !feeding.has(name));
  const formulas = [...new Map([...only, ...byName(namedInConditions(node)), ...feeding]).values()]
    .flatMap(formulaOf).map(formula => ({...formula, givesValues: feeding.has(formula.column)}));
  const conditions = node.conditions.map(({how, step, parts}) => ({how, steps: [step], ways: parts}));
  // As in SQL, the rows are chosen and grouped first, and sorted and cut last.
  const last = conditions.findLastIndex(({how}) => how !== "sort" && how !== "limit") + 1;
  return [...conditions.slice(0, last), ...formulas, ...conditions.slice(last)];
}

const isCopied = way => way.how === "identity" && !way.masked;
const isCopy = part => waysInto(part).length === 1 && isCopied(waysInto(part)[0]) && !computing(part)[0].steps.length;

function formulaOf(part) {
  const [ways, {steps}] = [waysInto(part), computing(part)[0]];
  if (isCopy(part) || ways.length + steps.length === 0) return [];
  return [{how: steps.length || !ways.every(isCopied) ? "formula" : "union", column: partName(part), steps, ways}];
}

// `GROUP BY month` says little without the formula of `month`.
function namedInConditions(node) {
  const isNamed = ({name, ways}) => node.conditions.some(({step, parts}) => (
    step.text.toLowerCase().split(/[^\p{L}\p{N}_]+/u).includes(name.toLowerCase()) && ways.every(way => parts.some(part => isSameColumn(part, way)))
  ));
  const isOwn = ({name, ways}) => ways.length > 0 && ways.every(way => way.column.toLowerCase() !== name.toLowerCase());
  return node.columns.filter(column => isOwn(column) && isNamed(column)).map(({name}) => ({node, column: name, field: ""}));
}

// Where a part is computed or starts, seen through any copies.
function beforeCopies(part) {
  const passed = [];
  while (isCopy(part) && !passed.some(one => isSameColumn(one, part))) {
    passed.push(part);
    [part] = waysInto(part);
  }
  return part;
}
