// Draws a view's picture, in the way that fits the window best, and zooms it.

const READABLE = 0.75;
const [BARELY_READABLE, SMALLEST_OVERVIEW] = [0.6, 0.45];
const SIZES = [
  ...[30, 22, 16, 12].map(room => ({room})),
  ...[30, 22, 16, 12, 8, 4].map(room => ({room, isCompact: true})),
];
const EDGE_KINDS = {
  identity: ["copy"],
  transformation: ["transformation", "ƒ"],
  aggregation: ["aggregation", "Σ"],
  masked: ["masking", "#"],
  decides: ["condition or window", "?"],
  use: ["filter or join"],
  rows: ["decides the rows"],
  reads: ["reads"],
};
const canvas = byId("canvas");
let drawing = null;

const fittingScale = ({width, height}) => Math.min(1, (canvas.clientWidth - 1) / width, (canvas.clientHeight - 1) / height);

function arranged(view, plan, isOpened) {
  const whole = view.ancestry ? pathPicture(view, plan.room, isOpened) : view.node ? neighbourhoodPicture(view.node) : overviewPicture(view.source, plan.hasInputs);
  const picture = plan.isFolded ? withoutCopies(whole, view.node) : whole;
  const names = shortNames([...picture.shown], WIDEST_NAME);
  const cards = new Map([...picture.shown].map(node => [node, planCard(node, names.get(node), picture, {...view, ...plan, isOpened})]));
  const spacing = plan.isDown ? {layerGap: 34, gap: 14} : view.titlesOnly ? {layerGap: 32, gap: 5} : {layerGap: 56, gap: 16};
  const room = {width: canvas.clientWidth, height: canvas.clientHeight};
  return {plan, picture, cards, ...layOut(cards, picture.edges, {isDown: plan.isDown, room, ...spacing})};
}

// What a large source reads from outside is left out, if that is what it takes to read the rest.
function planOfOverview(view, isFolded) {
  const fits = () => fittingScale(arranged(view, {isFolded, hasInputs: true}, false)) >= BARELY_READABLE;
  return {isFolded, hasInputs: address.has("outside") ? address.get("outside") === "1" : fits()};
}

// A picture that is too long for the window runs downwards. A path then has its copies folded, and then has fewer and
// smaller cards. Around a dataset, all but its neighbours shrink to their titles.
function planFor(view) {
  const folding = address.has("fold") ? [address.get("fold") === "1"] : view.ancestry ? [false, true] : [false];
  if (!view.node) return planOfOverview(view, folding[0]);
  const sizes = view.ancestry ? SIZES : [{}, {hasFarTitles: true}];
  const tried = [];
  for (const plan of sizes.flatMap(size => folding.flatMap(isFolded => [false, true].map(isDown => ({...size, isFolded, isDown}))))) {
    const scale = fittingScale(arranged(view, plan, false));
    if (scale >= READABLE) return plan;
    tried.push({plan, scale});
  }
  return tried.reduce((one, other) => other.scale > one.scale + 0.02 ? other : one).plan;
}

function edgeShapes({picture, cards, boxes, waypoints, plan: {isDown}}, chosen) {
  const kindsInto = new Map();
  const [lines, signs] = [new Map(), new Map()];
  for (const edge of picture.edges.filter(one => waypoints.has(one))) {
    const {from, to, kind, skips} = edge;
    const [source, target] = [boxes.get(from), boxes.get(to)];
    // Edges of different kinds into one place arrive side by side, each with its sign.
    const place = `${to.id} ${isDown ? "" : heightOfColumn(cards.get(to), edge.toColumn)}`;
    const kinds = kindsInto.get(place) ?? kindsInto.set(place, []).get(place);
    if (!kinds.includes(kind)) kinds.push(kind);
    const nth = kinds.indexOf(kind);
    const start = isDown ? {x: source.x + source.width / 2, y: source.y + source.height} : {x: source.x + source.width, y: source.y + heightOfColumn(cards.get(from), edge.fromColumn)};
    const end = isDown ? {x: target.x + target.width / 2 + 22 * Math.ceil(nth / 2) * (-1) ** nth, y: target.y} : {x: target.x, y: target.y + heightOfColumn(cards.get(to), edge.toColumn)};
    const d = curve(start, waypoints.get(edge), end, isDown);
    const [words, sign] = EDGE_KINDS[kind];
    const title = () => shape("title", {}, words + (skips ? `, after copies in ${skips.map(node => node.title).join(", ")}` : ""));
    const isNear = !picture.lit && (from === chosen || to === chosen);
    lines.set(kind + d, shape("path", {d, class: classes(kind, isNear && "near")}, title()));
    const mark = (name, text, x, y) => shape("g", {class: `sign ${name}`, transform: `translate(${x} ${y})`}, shape("circle", {r: 7}), shape("text", {}, text), title());
    if (sign) signs.set(`${place} ${kind}`, isDown ? mark(kind, sign, end.x, end.y - 10) : mark(kind, sign, end.x - 10 - 15 * nth, end.y));
    if (skips) signs.set(`${start.x} ${start.y}`, mark("skips", "⋯", start.x + 10 * !isDown, start.y + 9 * isDown));
  }
  return [...lines.values(), ...signs.values()];
}

function showLegend({picture, plan, cards}, view) {
  const used = new Set(picture.edges.map(edge => edge.kind));
  const sample = (kind, sign) => shape("svg", {width: 26, height: 16, "aria-hidden": "true"},
    shape("path", {d: "M0,8H26", class: kind}),
    sign && shape("g", {class: `sign ${kind}`, transform: "translate(13 8)"}, shape("circle", {r: 7}), shape("text", {}, sign)));
  const kinds = Object.entries(EDGE_KINDS).filter(([kind]) => picture.lit && used.has(kind));
  refill(byId("legend"),
    kinds.map(([kind, [words, sign]]) => element("span", {}, sample(kind, sign), kind === "reads" ? "not traced" : words)),
    !view.node && element("span", {}, `All ${sizeOf(view.source)}`),
    picture.outside > 0 && element("button", {class: "expand", click: () => change({outside: Number(!plan.hasInputs)})},
      `${plan.hasInputs ? "Hide" : "Show"} ${counted(picture.outside, "input")} from outside`),
    !picture.lit && view.node && element("span", {}, "Pick a column to light its path."),
    [...cards.values()].some(one => one.hasSign) && element("span", {class: "filtering"}, element("strong", {}), "filters, joins or groups"),
    address.has("columns") && ![...cards.values()].some(one => one.rows.some(row => row.column)) && element("span", {}, "No column here matches."),
    plan.isFolded && element("span", {}, `⋯ ${counted(picture.folded, "hop")} folded`));
}

function draw(view, plan) {
  const laid = arranged(view, plan, true);
  const {boxes, cards, width, height} = laid;
  const [along, across] = plan.isDown ? ["y", "x"] : ["x", "y"];
  const inReadingOrder = [...boxes].sort(([, a], [, b]) => a[along] - b[along] || a[across] - b[across]);
  const made = new Map(inReadingOrder.map(([node, box]) => [node, placed(card(cards.get(node), view), box)]));
  const stage = element("div", {class: "stage"},
    shape("svg", {width, height, "aria-hidden": "true"}, edgeShapes(laid, view.node)), [...made.values()]);
  refill(canvas, element("div", {class: "frame"}, stage));
  drawing = {...laid, view, stage, made, scale: drawing?.scale};
  byId("titles").setAttribute("aria-pressed", view.titlesOnly);
  byId("fold").setAttribute("aria-pressed", plan.isFolded);
}

function showPicture(view) {
  // The legend takes room from the picture, so it comes first.
  showLegend(arranged(view, SIZES[0], false), view);
  draw(view, planFor(view));
  showLegend(drawing, view);
  const fitting = fittingScale(drawing);
  const isWhole = address.get("zoom") === "fit" || fitting >= (view.node ? BARELY_READABLE : SMALLEST_OVERVIEW);
  scaleTo(Number(address.get("zoom")) || (isWhole ? fitting : view.node ? READABLE : SMALLEST_OVERVIEW));
  drawing.made.get(view.node)?.scrollIntoView({block: "center", inline: "center"});
}

// Draws again after a card has opened or closed, and keeps that card where it is.
function redraw(node) {
  const corner = () => drawing.made.get(node).getBoundingClientRect();
  const [before, scrolled] = [corner(), [canvas.scrollLeft, canvas.scrollTop]];
  const wasToggle = document.activeElement.matches(".toggle");
  draw(drawing.view, drawing.plan);
  scaleTo(drawing.scale);
  remember({zoom: drawing.scale});
  if (!drawing.made.has(node)) return;
  canvas.scrollTo(...scrolled);
  canvas.scrollBy(corner().left - before.left, corner().top - before.top);
  (wasToggle && drawing.made.get(node).querySelector(".toggle") || drawing.made.get(node).querySelector(".head")).focus({preventScroll: true});
}

function scaleTo(scale) {
  const {stage, width, height} = drawing;
  drawing.scale = Math.floor(1000 * Math.min(1.6, Math.max(0.05, scale))) / 1000;
  stage.style.transform = `scale(${drawing.scale})`;
  Object.assign(stage.parentElement.style, {width: `${Math.floor(width * drawing.scale)}px`, height: `${Math.floor(height * drawing.scale)}px`});
}

function zoomTo(scale) {
  const centre = [canvas.scrollLeft + canvas.clientWidth / 2, canvas.scrollTop + canvas.clientHeight / 2].map(at => at / drawing.scale);
  scaleTo(scale);
  canvas.scrollTo(centre[0] * drawing.scale - canvas.clientWidth / 2, centre[1] * drawing.scale - canvas.clientHeight / 2);
  remember({zoom: drawing.scale});
}

function fit() {
  scaleTo(fittingScale(drawing));
  remember({zoom: "fit"});
}

canvas.addEventListener("pointermove", event => {
  if (event.buttons === 1 && event.pointerType === "mouse" && !event.target.closest(".card")) {
    canvas.scrollBy(-event.movementX, -event.movementY);
  }
});
