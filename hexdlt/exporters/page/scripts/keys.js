// The keyboard.

const ARROWS = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1]};

// On a lit path the arrows stop only at its columns, and at the heads of cards that have none.
function stopsOf(node) {
  const own = drawing.made.get(node);
  const lit = own.querySelectorAll(".lit");
  return [...!drawing.picture.lit ? own.querySelectorAll("a, .more") : lit.length ? lit : own.querySelectorAll(".head")];
}

// Along the picture, what an edge leads to goes before what is merely near.
function nextStop(control, [dx, dy]) {
  const here = control.getBoundingClientRect();
  const distance = other => {
    const there = other.getBoundingClientRect();
    const [across, down] = [there.left - here.left, there.top - here.top];
    const ahead = across * dx + down * dy;
    return ahead > 4 ? ahead + Math.abs(across * dy * 20 + down * dx) : Infinity;
  };
  const node = nodesById.get(control.closest(".card").dataset.node);
  const joined = drawing.picture.edges.flatMap(({from, to}) => from === node ? [to] : to === node ? [from] : []);
  const isAlong = Boolean(drawing.plan.isDown) === (dy !== 0);
  const nearest = some => some.flatMap(stopsOf).filter(one => distance(one) < Infinity).sort((a, b) => distance(a) - distance(b))[0];
  if (isAlong && drawing.picture.lit) return nearest([node, ...joined]);
  return (isAlong && nearest([node, ...joined])) || nearest([...drawing.made.keys()]);
}

canvas.addEventListener("keydown", event => {
  if (!(event.key in ARROWS) || event.altKey || !event.target.closest(".card")) return;
  nextStop(event.target, ARROWS[event.key])?.focus();
  event.preventDefault();
});

function focusPicture() {
  const chosen = drawing.made.get(drawing.view.node) ?? canvas;
  (chosen.querySelector("[aria-current]") ?? chosen.querySelector(".head"))?.focus({preventScroll: true});
}

function toggleDetails() {
  if (byId("panel").contains(document.activeElement)) return focusPicture();
  if (byId("panel").hidden) setPanel(null);
  byId("details").focus();
}

function goUp() {
  const {node, column} = drawing.view;
  if (byId("panel").contains(document.activeElement)) focusPicture();
  else if (column !== undefined) location.hash = addressOf(node);
}

const PICTURE_KEYS = {
  d: toggleDetails,
  Escape: goUp,
  "+": () => zoomTo(drawing.scale * 1.25),
  "-": () => zoomTo(drawing.scale / 1.25),
  0: fit,
};

document.addEventListener("keydown", event => {
  if (event.key === "Escape" && event.target === byId("column-filter")) focusPicture();
  if (event.target.matches("input") || event.ctrlKey || event.metaKey || event.altKey) return;
  const action = event.key === "/" ? () => searchBox.focus() : drawing && PICTURE_KEYS[event.key];
  if (!action) return;
  action();
  event.preventDefault();
});
