// Shows source with its highlighting and line numbers, opened at a marked expression.

const codeBlocks = once(() => {
  const {texts, blocks} = embedded("code")();
  return blocks.map(([file, line, linesMatch, isCell, at]) => ({file, line, linesMatch, isCell, text: texts[at][0], styles: texts[at][1]}));
});

const holdsLine = (block, {file, line}) => (
  block.file === file && line >= block.line && line - block.line < (block.linesMatch ? block.text.split("\n").length : 1)
);

// A step may be written outside its node's own code, in a helper. A no-code cell's has no code at all.
function blockOf(node, step) {
  const own = node.code.map(at => codeBlocks()[at]);
  const isInCode = own.length > 0 || node.kind !== "cell";
  return own.find(block => holdsLine(block, step)) ?? (isInCode && codeBlocks().find(block => holdsLine(block, step)) || own[0]);
}

const KEYWORDS = {
  filter: /(where|having|qualify|filter|and)\W*$/i,
  group_by: /group\s*by\W*$/i,
  sort: /(order\s*by|sort\w*)\W*$/i,
  limit: /limit\W*$/i,
};
const isWordAt = (text, at) => /[\p{L}\p{N}_]/u.test(text[at] ?? "");

// Returns where `wanted` ends if it starts at `at`, as whole words and whatever the white space.
function endOfMatch(text, at, wanted) {
  if (text[at] !== wanted[0] || (isWordAt(text, at - 1) && isWordAt(wanted, 0))) return null;
  for (const letter of wanted.replace(/\s/g, "").split("")) {
    while (/\s/.test(text[at] ?? "")) at++;
    if (text[at++] !== letter) return null;
  }
  return isWordAt(text, at) && isWordAt(text, at - 1) ? null : at;
}

// Returns where the step's text is, or else its line, since a condition such as a join's is not spelled as it is written.
function markedRange(block, step) {
  const {text} = block;
  const lines = text.split("\n");
  const at = block.linesMatch && holdsLine(block, step) ? step.line - block.line : -1;
  const from = lines.slice(0, Math.max(at, 0)).reduce((sum, line) => sum + line.length + 1, 0);
  const to = at < 0 ? text.length : from + lines[at].length;
  const wanted = step.text?.trim().replace(/ \.\.\.$/, "");
  const found = [];
  for (let start = from; wanted && start < to; start++) {
    const end = endOfMatch(text, start, wanted);
    if (end) found.push([start, end]);
  }
  // In `SELECT city ... GROUP BY city`, the grouping is the second.
  const keyword = KEYWORDS[step.how];
  const best = found.find(([start]) => keyword?.test(text.slice(Math.max(0, start - 40), start))) ?? (keyword ? found.at(-1) : found[0]);
  const isAllOfIt = at === 0 && step instanceof GraphNode;
  return best ?? (at < 0 || isAllOfIt ? [0, 0] : [from + lines[at].search(/\S|$/), to]);
}

function codeLines({text, styles, line, linesMatch, isCell}, [start, end]) {
  // A cell is numbered as Hex does, and anything else as its file is.
  const first = isCell || !linesMatch ? 1 : line;
  const lines = [];
  const newLine = () => lines.push(element("span", {class: "line", "data-number": first + lines.length}));
  const stretches = [...styles.matchAll(/(\d+)(\D)/g)].map(([, length, style]) => [Number(length), style]);
  let at = 0;
  newLine();
  for (const [length, style] of [...stretches, [Infinity, "p"]]) {
    for (const stop of [start, end, Infinity].map(cut => Math.min(cut, at + length, text.length))) {
      if (stop <= at) continue;
      const tag = at >= start && stop <= end ? "mark" : "span";
      text.slice(at, stop).split("\n").forEach((piece, index) => {
        if (index) newLine();
        if (piece) lines.at(-1).append(element(tag, {class: style}, piece));
      });
      at = stop;
    }
  }
  while (lines.length > 1 && !lines.at(-1).textContent.trim()) lines.pop();
  // A long line wraps below its own indent.
  for (const one of lines) one.style.setProperty("--hang", `${Math.min(one.textContent.search(/\S|$/) + 2, 20)}ch`);
  return lines;
}

// With no step, it shows all the code that makes the node, from where that starts.
function showCode(node, step) {
  const place = step ?? node;
  const main = node && blockOf(node, place);
  const figure = byId("code");
  figure.hidden = !main;
  if (!main) return;
  const blocks = step ? [main] : node.code.map(at => codeBlocks()[at]);
  const listing = element("pre", {tabindex: 0, role: "region", "aria-label": "Source"}, blocks.map(block => [
    blocks.length > 1 && element("small", {class: "place"}, placeOf(block)),
    codeLines(block, block === main ? markedRange(block, place) : [0, 0]),
  ]));
  refill(figure, element("figcaption", {}, element("strong", {}, node.title), " ", quiet(placeOf(place))), listing);
  const mark = listing.querySelector("mark");
  listing.scrollTop = mark ? mark.parentElement.offsetTop - listing.clientHeight / 3 : 0;
}
