// The address says what is shown, so that any view can be shared, and the browser's Back works.

let currentView = null;

function route() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const wanted = fields.get("node") ?? fields.get("pipeline");
  const found = nodesById.get(wanted);
  document.getElementById("overview").hidden = Boolean(found);
  for (const id of ["canvas", "panel", "zoom"]) document.getElementById(id).hidden = !found;
  if (!found) {
    currentView = null;
    document.title = "hexdlt lineage";
    showOverview(wanted && `This report has nothing with the id ${wanted}. It may have been renamed or removed.`);
    return;
  }
  const isPipeline = !fields.has("node") && found.madeIn;
  const position = found.columns.findIndex(column => column[0] === fields.get("column"));
  const column = position < 0 ? undefined : position;
  currentView = {
    node: isPipeline ? null : found,
    madeIn: found.madeIn,
    column,
    starts: isPipeline ? found.madeIn.nodes.slice(0, NODES_A_SIDE) : [found, ...(found.kind === "project" ? found.members.slice(0, NODES_A_SIDE) : [])],
    path: column === undefined ? null : pathThrough(found, column),
    opened: new Map(),
  };
  document.title = `${isPipeline ? found.madeIn.title : found.title} · hexdlt`;
  showPanel(currentView);
  draw(currentView, true);
  canvas.querySelector(`[data-node="${found.index}"] ${column === undefined ? ".head" : `[data-column="${column}"]`}`)?.focus({preventScroll: true});
}

const onClick = (id, action) => document.getElementById(id).addEventListener("click", action);
onClick("zoom-in", () => zoomTo(drawing.scale * 1.25));
onClick("zoom-out", () => zoomTo(drawing.scale / 1.25));
onClick("zoom-fit", () => zoomTo(fittingScale()));
onClick("theme", () => {
  const root = document.documentElement;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
});

document.addEventListener("keydown", event => {
  if (event.target === searchBox) return;
  if (event.key === "/") {
    searchBox.focus();
    event.preventDefault();
  } else if (event.key === "Escape" && currentView?.path) {
    location.hash = addressOf(currentView.node);
  }
});

addEventListener("hashchange", route);
route();
