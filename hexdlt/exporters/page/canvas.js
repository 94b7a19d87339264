// Draws a neighbourhood: a card for each node, and the edges between them.

const SVG = "http://www.w3.org/2000/svg";
const COLUMNS_SHOWN = 7;
const SMALLEST_READABLE = 0.72;
const canvas = document.getElementById("canvas");
let drawing = null;

function columnsToShow(node, path, isOpen) {
  const all = node.columns.map((_, at) => at);
  if (isOpen) return all;
  const lit = path?.lit.get(node);
  if (!path) return all.slice(0, all.length > COLUMNS_SHOWN + 1 ? COLUMNS_SHOWN : undefined);
  const others = all.filter(at => !lit?.has(at)).slice(0, lit ? Math.max(0, COLUMNS_SHOWN - lit.size) : 0);
  return all.filter(at => lit?.has(at) || others.includes(at));
}

function card(node, view, hidden) {
  const {path, opened} = view;
  const shown = columnsToShow(node, path, opened.has(`columns ${node.index}`));
  const opener = (key, amount, text) => {
    const button = element("button", {class: "more", "data-key": key}, text);
    button.addEventListener("click", () => {
      opened.set(key, (opened.get(key) ?? 0) + amount);
      draw(view, false);
      canvas.querySelector(`[data-node="${node.index}"] a`).focus({preventScroll: true});
    });
    return button;
  };
  const cut = node.kind === "table" ? node.title.lastIndexOf(".") + 1 : 0;
  const context = node.title.slice(0, Math.max(cut - 1, 0)) || (node.kind !== "project" && node.madeIn?.title);
  const rows = shown.map(at => {
    const isChosen = node === view.node && at === view.column;
    const attributes = {
      class: `column${path?.lit.get(node)?.has(at) ? " lit" : ""}`,
      href: isChosen ? addressOf(node) : addressOf(node, at),
      title: `${node.columns[at][0]} ${node.columns[at][1]}`,
      "data-column": at,
      "aria-current": isChosen && "true",
    };
    return element("a", attributes, element("span", {}, node.columns[at][0]), element("small", {}, node.columns[at][1]));
  });
  const rest = node.columns.length - shown.length;
  const classes = ["card", node.kind, node.inApp && "shown", node.unresolved && "unresolved", node === view.node && "chosen"];
  return element("div", {class: classes.filter(Boolean).join(" "), "data-node": node.index},
    element("a", {class: "head", href: addressOf(node), title: node.title},
      element("span", {class: "kind"}, kindOf(node),
        node.inApp && element("b", {class: "badge app"}, "in app"),
        node.findings.length > 0 && element("b", {class: "badge gap"}, counted(node.findings.length, "finding"))),
      element("strong", {}, node.title.slice(cut)),
      context && element("small", {}, context)),
    rows,
    rest > 0 && opener(`columns ${node.index}`, 0, `${counted(rest, shown.length ? "more column" : "column")}`),
    node.incomplete && node.madeIn && element("p", {}, node.failed ? "not traced" : "may have more columns"),
    hidden.filter(one => one.node === node).map(({side, count}) => opener(
      `${side} ${node.index}`, 4 * BRANCHES, side === "inputs" ? `← ${counted(count, "more input")}` : `${counted(count, "more reader")} →`,
    )));
}

// An edge that skips layers keeps to the gaps between the cards that stand in its way.
function curve(from, to, places, kind) {
  const points = [from];
  for (let x = from.x + LAYER_GAP; x + CARD_WIDTH < to.x; x += CARD_WIDTH + LAYER_GAP) {
    const wanted = from.y + (to.y - from.y) * (x + CARD_WIDTH / 2 - from.x) / (to.x - from.x);
    const obstacle = places.find(one => one.x === x && wanted > one.y - 8 && wanted < one.y + one.height + 8);
    const y = !obstacle ? wanted : wanted < obstacle.y + obstacle.height / 2 ? obstacle.y - CARD_GAP / 2 : obstacle.y + obstacle.height + CARD_GAP / 2;
    points.push({x, y}, {x: x + CARD_WIDTH, y});
  }
  points.push(to);
  const bend = LAYER_GAP * 0.55;
  const steps = points.slice(1).map((point, at) => `C${points[at].x + bend},${points[at].y} ${point.x - bend},${point.y} ${point.x},${point.y}`);
  const line = document.createElementNS(SVG, "path");
  line.setAttribute("d", `M${from.x},${from.y}${steps.join("")}`);
  line.setAttribute("class", kind);
  return line;
}

// Where an effect goes on although no column carries it: past a filter, or through what is not traced.
function indirectEdges(chosen, {effects, links, uses}) {
  const joined = new Set([...links, ...uses].map(([source, , target]) => `${source.index} ${target.index}`));
  return [...chosen].filter(node => effects.has(node)).flatMap(node => node.inputs
    .filter(input => effects.has(input) && !joined.has(`${input.index} ${node.index}`))
    .flatMap(input => effects.get(input).rows ? [["rows", input, node]] : effects.get(node).doubt || effects.get(node).unlisted.size ? [["edge", input, node]] : []));
}

function draw(view, recentre) {
  const {chosen, hidden} = neighbourhood(view.starts, view.path, view.opened);
  const cards = new Map([...chosen].map(node => [node, card(node, view, hidden)]));
  const edges = document.createElementNS(SVG, "svg");
  const layers = layered(chosen);
  const stage = element("div", {class: view.path ? "stage tracing" : "stage"}, edges, layers.flat().map(node => cards.get(node)));
  const scrolled = [canvas.scrollLeft, canvas.scrollTop];
  canvas.replaceChildren(element("div", {class: "frame"}, stage));
  const heights = new Map([...cards].map(([node, one]) => [node, one.offsetHeight]));
  const places = positions(layers, node => heights.get(node));
  const anchor = (node, column, isStart) => {
    const row = cards.get(node).querySelector(column === undefined ? ".head" : `[data-column="${column}"]`);
    const {x, y} = places.get(node);
    return {x: x + isStart * CARD_WIDTH, y: y + row.offsetTop + row.offsetHeight / 2};
  };
  const boxes = [...places.values()];
  const link = (kind, source, from, target, to) => (
    chosen.has(source) && chosen.has(target) && source !== target
      ? [curve(anchor(source, from, true), anchor(target, to, false), boxes, kind)] : []
  );
  const plain = [...chosen].filter(node => !view.path || node.kind === "project");
  edges.append(
    ...plain.flatMap(node => node.inputs.flatMap(input => (
      link(node === view.node || input === view.node ? "edge near" : "edge", input, undefined, node)
    ))),
    ...(view.path ? indirectEdges(chosen, view.path) : []).flatMap(([kind, source, target]) => link(kind, source, undefined, target)),
    ...(view.path?.uses ?? []).flatMap(([source, from, target]) => link("use", source, from, target)),
    ...(view.path?.links ?? []).flatMap(ends => link("value", ...ends)),
  );
  for (const [node, {x, y}] of places) Object.assign(cards.get(node).style, {left: `${x}px`, top: `${y}px`});
  const size = {
    width: Math.max(...boxes.map(box => box.x)) + CARD_WIDTH + MARGIN,
    height: Math.max(...boxes.map(box => box.y + box.height)) + MARGIN,
  };
  edges.setAttribute("width", size.width);
  edges.setAttribute("height", size.height);
  drawing = {stage, size, scale: drawing?.scale ?? 1};
  zoomTo(recentre ? Math.max(fittingScale(), SMALLEST_READABLE) : drawing.scale);
  if (recentre) cards.get(view.starts[0]).scrollIntoView({block: "center", inline: "center"});
  else canvas.scrollTo(...scrolled);
}

const fittingScale = () => Math.min(1, canvas.clientWidth / drawing.size.width, canvas.clientHeight / drawing.size.height);

function zoomTo(scale) {
  const {stage, size} = drawing;
  const centre = [canvas.scrollLeft + canvas.clientWidth / 2, canvas.scrollTop + canvas.clientHeight / 2].map(at => at / drawing.scale);
  drawing.scale = Math.min(1.6, Math.max(0.1, scale));
  stage.style.transform = `scale(${drawing.scale})`;
  Object.assign(stage.parentElement.style, {width: `${Math.floor(size.width * drawing.scale)}px`, height: `${Math.floor(size.height * drawing.scale)}px`});
  canvas.scrollTo(centre[0] * drawing.scale - canvas.clientWidth / 2, centre[1] * drawing.scale - canvas.clientHeight / 2);
}

// The arrow keys move to the nearest link in that direction.
canvas.addEventListener("keydown", event => {
  const [dx, dy] = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1]}[event.key] ?? [];
  if (dx === undefined || event.altKey) return;
  const here = event.target.getBoundingClientRect();
  const distance = control => {
    const there = control.getBoundingClientRect();
    const [across, down] = [there.left - here.left, there.top - here.top];
    const ahead = across * dx + down * dy;
    return ahead > 4 ? ahead + Math.abs(across * dy * 20 + down * dx) : Infinity;
  };
  const [nearest] = [...canvas.querySelectorAll("a, button")].filter(one => distance(one) < Infinity).sort((a, b) => distance(a) - distance(b));
  nearest?.focus();
  event.preventDefault();
});

canvas.addEventListener("pointermove", event => {
  if (event.buttons === 1 && event.pointerType === "mouse" && !event.target.closest(".card")) {
    canvas.scrollBy(-event.movementX, -event.movementY);
  }
});
