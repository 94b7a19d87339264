// A node's card. It is first planned as a list of rows, so that its size is known before anything is drawn.

const [CARD_WIDTH, WIDEST_NAME, AROUND_A_NAME] = [196, 220, 42];
const [HEAD_HEIGHT, TITLE_HEIGHT, ROW_HEIGHT] = [40, 24, 20];
const [COLUMNS_SHOWN, COLUMNS_SHOWN_COMPACTLY] = [7, 2];
const CONDITION_NAMES = {filter: "where", group_by: "group by", sort: "order by", expectation: "expect"};
const conditionName = how => CONDITION_NAMES[how] ?? how;
const conditionsText = node => node.conditions.map(({how, step}) => `${conditionName(how)} ${step.text}`).join("\n");

function planCard(node, name, picture, {isCompact, isOpened, hasFarTitles, ...view}) {
  const titlesOnly = view.titlesOnly || Boolean(hasFarTitles && !picture.near.has(node));
  const has = key => isOpened && address.getAll(key).includes(node.id);
  const lit = picture.lit?.get(node);
  const wanted = isOpened ? searchText(address.get("columns") ?? "").trim() : "";
  const all = node.columnNames;
  const matching = wanted && all.filter(column => lit?.has(column) || searchText(column).includes(wanted));
  const isAside = Boolean(picture.lit) && !lit;
  const isTitle = wanted ? !matching.length : (titlesOnly || isAside) !== has("flip");
  const some = lit ? all.filter(column => lit.has(column)) : all;
  const most = isCompact ? COLUMNS_SHOWN_COMPACTLY : COLUMNS_SHOWN;
  const columns = isTitle ? [] : matching || (has("all") ? all : some.slice(0, some.length > most + 1 ? most : undefined));
  const rows = columns.map(column => ({column, isLit: lit?.has(column)}));
  const rest = all.length - columns.length;
  if (!isTitle && !wanted && columns.length < some.length) rows.push({key: "all", text: counted(rest, "more column")});
  if (!isTitle && !isCompact) {
    if (lit && node.conditions.length) rows.push({conditions: node.conditions});
    if (node.incomplete && node.madeIn) rows.push({text: node.failed ? "not traced" : "may have more columns"});
  }
  if (node.unresolved && !(isTitle && titlesOnly)) rows.push({fix: true});
  for (const {side, count} of picture.hidden.filter(one => one.node === node)) {
    rows.push({key: side, text: counted(count, side === "inputs" ? "more input" : "more reader")});
  }
  const head = isCompact || (isTitle && titlesOnly) ? TITLE_HEIGHT : HEAD_HEIGHT;
  // On a path the other columns are one click away. Elsewhere that click folds the card to its title.
  const toggle = wanted || !all.length ? null : lit && !isTitle ? (rest > 0 || has("all")) && {key: "all", isOpen: has("all")} : {key: "flip", isOpen: !isTitle};
  const width = Math.max(head === TITLE_HEIGHT && !rows.length ? 0 : CARD_WIDTH, Math.ceil(Math.min(widthOf(name), WIDEST_NAME)) + AROUND_A_NAME);
  const hasSign = Boolean(isCompact && lit) && node.conditions.length > 0;
  return {node, name, rows, head, toggle, hasSign, width: width + 12 * hasSign, height: head + rows.length * ROW_HEIGHT + 2};
}

// How far below the card's top an edge meets a column, or else the head.
function heightOfColumn({rows, head}, column) {
  const at = column === undefined ? -1 : rows.findIndex(row => row.column === column);
  return 1 + (at < 0 ? head / 2 : head + (at + 0.5) * ROW_HEIGHT);
}

function card({node, name, rows, head, toggle, hasSign}, view) {
  const opener = (key, isRepeated) => () => {
    if (isRepeated) remember({[key]: [...address.getAll(key), node.id]});
    else toggleIn(key, node.id);
    redraw(node);
  };
  const row = ({column, isLit, key, text, conditions, fix}) => {
    if (key) return element("button", {class: "row more", click: opener(key, key !== "all")}, text);
    if (fix) return element("a", {class: "row fix", href: addressOf(node)}, fixOf(node).short);
    if (conditions) {
      const title = conditionsText(node);
      const [only] = conditions;
      const summary = conditions.length > 1 ? [...new Set(conditions.map(one => conditionName(one.how)))].join(" · ") : only.how === "join" ? only.step.text : title;
      return element("p", {class: "row conditions", title}, summary);
    }
    if (column === undefined) return element("p", {class: "row"}, text);
    const isChosen = node === view.node && column === view.column;
    const {type} = node.column(column);
    return element("a", {
      class: classes("row column", isLit && "lit"),
      href: addressOf(node, isChosen ? undefined : column),
      title: classes(column, type),
      "aria-current": isChosen && "true",
    }, element("span", {}, column), element("small", {}, type));
  };
  const context = node.kind === "table" ? node.title.split(".").at(-2) : node.kind !== "project" && node.madeIn?.title;
  const marks = [node.inApp && "in app", node.findings.length > 0 && counted(node.findings.length, "finding")].filter(Boolean);
  const kinds = classes("card", node.kind, node.inApp && "shown", node.unresolved && "unresolved", node.findings.length && "gapped", node === view.node && "chosen", hasSign && "filtering");
  return element("div", {class: classes(kinds, head === TITLE_HEIGHT && "title"), "data-node": node.id},
    element("a", {class: "head", href: addressOf(node), title: [node.title, kindOf(node), ...marks, ...hasSign ? [conditionsText(node)] : []].join("\n")},
      element("strong", {}, name),
      element("small", {}, element("span", {class: "kind"}, kindOf(node)), context && ` · ${context}`)),
    toggle && element("button", {
      class: "toggle",
      "aria-expanded": String(toggle.isOpen),
      "aria-label": `${toggle.key === "all" ? "All columns" : "Columns"} of ${node.title}`,
      click: opener(toggle.key),
    }),
    rows.map(row));
}
