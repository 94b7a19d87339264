// Shows a recipe: where the values start, and each hop with its conditions and formulas.

const AGGREGATES = {AVG: "Average", SUM: "Sum", MIN: "Least", MAX: "Greatest", MEDIAN: "Median", COUNT: "Count", STDDEV: "Standard deviation", VARIANCE: "Variance"};

// `AVG(attainment)` reads "Average of attainment".
function inWords({steps}) {
  const [, name, distinct, operand] = /^(\w+)\((DISTINCT )?([^()]+)\)$/i.exec(steps.length === 1 ? steps[0].text : "") ?? [];
  const words = AGGREGATES[name?.toUpperCase()];
  return words && `${words} of ${distinct ? "distinct " : ""}${["*", "1"].includes(operand) ? "rows" : operand}`;
}

// What a cell shows, in a line.
function gistOf(node) {
  const names = node.columns.map(column => inWords(column) ?? column.name);
  return names.length > 5 ? `${names.slice(0, 4).join(", ")} and ${number(names.length - 4)} more` : names.join(", ");
}

// The columns that one expression gives, as `from_json` does, share its row.
function merged(clauses) {
  const groups = Map.groupBy(clauses, clause => clause.column && clause.steps.length ? JSON.stringify(clause.steps) : clause);
  return [...groups.values()].map(group => ({...group[0], column: group.map(one => one.column).join(", "), ways: group.flatMap(one => one.ways), givesValues: group.some(one => one.givesValues)}));
}

function notesOn({how, steps, ways}) {
  const fullName = part => dotted(part.node.title, partName(part));
  const origins = ways.map(way => [way, beforeCopies(way)]);
  if (!steps.length) return [`${how === "union" ? "the rows, stacked, of" : "computed from"} ${[...new Set(origins.map(([, start]) => fullName(start)))].join(", ")}`];
  const notes = origins.flatMap(([way, start]) => (
    way.how === "identity" ? [`or, in other rows, a copy of ${fullName(start)}`]
      : partName(way).toLowerCase() === partName(start).toLowerCase() ? [] : [`${partName(way)} is ${fullName(start)}`]
  ));
  const masked = new Set(ways.filter(way => way.masked).map(partName));
  if (masked.size) notes.push(`masks ${[...masked].join(", ")}`);
  if (/^\w+ JOIN (USING|ON) /.test(steps[0].text) && ways.length) notes.push(`of ${[...new Set(origins.map(([, start]) => start.node.title))].join(" and ")}`);
  return [...new Set(notes)];
}

// Returns the recipe's elements, and a way to open the source at each of its steps.
function recipeView({sources: starts, hops, copies, unexplained}, here) {
  const openers = [];
  const stepButton = (node, step, {steps, givesValues}) => {
    const text = step.text + (steps.length > 1 && step.alias ? ` AS ${step.alias}` : "");
    if (!blockOf(node, step)) return element("code", {}, text);
    const at = openers.length;
    const button = element("button", {class: "step", title: placeOf(step)}, element("code", {}, text));
    const open = () => {
      byId("details").querySelector(".step[aria-current]")?.removeAttribute("aria-current");
      button.setAttribute("aria-current", "true");
      showCode(node, step);
    };
    button.addEventListener("click", () => {
      open();
      remember({step: at});
    });
    openers.push({open, givesValues});
    return button;
  };
  const clauseRow = (node, clause) => [
    element("dt", {class: classes(!clause.column && "condition", clause.column?.length > 16 && "long")}, clause.column ? `${clause.column} =` : conditionName(clause.how)),
    element("dd", {}, clause.steps.map(step => stepButton(node, step, clause)), notesOn(clause).map(note => element("small", {}, note))),
  ];
  const heading = (node, note) => element("p", {}, placedLink(node, here), " ", element("small", {}, kindOf(node), note && `, ${note}`));
  const start = ({node, values, uses, findings}) => element("li", {}, heading(node, !values.length && "only decides which rows count"),
    values.length > 0 && element("code", {}, values.map(partName).join(", ")),
    uses.length > 0 && element("small", {}, `filters, joins or groups by ${uses.map(partName).join(", ")}`),
    findings.map(findingItem));
  const hop = ({node, clauses, rowsOnly}) => element("li", {class: classes(rowsOnly && "aside")},
    heading(node, rowsOnly && clauses.length > 0 && "only decides which rows count"),
    element("dl", {}, merged(clauses).map(clause => clauseRow(node, clause))),
    list(`findings ${node.id}`, node.findings, findingItem, 2));
  const isPartial = starts.some(one => one.findings.length) || hops.some(one => one.node.findings.length);
  const content = [
    starts.length > 0 && [element("h4", {}, "Starts at"), element("ul", {class: "starts"}, starts.toSorted((a, b) => !a.values.length - !b.values.length).map(start))],
    hops.length > 0 ? [element("h4", {}, "Then"), element("ol", {class: "hops"}, hops.map(hop))] : element("p", {class: "quiet"}, "Nothing that is traced computes, filters, joins or groups it."),
    copies.length > 0 && element("p", {class: "quiet"}, "These only copy: ", separated(copies.map(node => linkTo(node))), "."),
    isPartial && caveat("Not all of the way is traced, so there may be more to it."),
    unexplained.length > 0 && caveat("Nothing that was read makes ", separated(unexplained.map(node => linkTo(node))), ", so the lineage may begin further up."),
  ];
  return {content, openers};
}
