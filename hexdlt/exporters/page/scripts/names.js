// Shortens the names in a picture so that what tells them apart stays in sight.

const MOST_WORDS_KEPT = 20;
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "500 13px system-ui, sans-serif";
const widths = new Map();
const widthOf = text => widths.get(text) ?? widths.set(text, ruler.measureText(text).width).get(text);

// A table goes by as few of its last parts as no other in the picture has.
function plainNames(shown) {
  const ending = (node, parts) => node.kind === "table" ? node.title.split(".").slice(-parts).join(".") : node.title;
  const names = new Map();
  for (let parts = 1, left = shown; left.length; parts++) {
    const alike = Map.groupBy(left, node => ending(node, parts));
    for (const node of left) names.set(node, ending(node, parts));
    left = left.filter(node => alike.get(names.get(node)).length > 1 && names.get(node) !== node.title);
  }
  return names;
}

// Each word keeps the separator before it: "/raw", "_gold", "2024".
const wordsInName = name => name.match(/[^\p{L}\p{N}]*(?:\p{N}+|\p{Lu}*[\p{Ll}\p{M}]+|\p{L}+)|[^\p{L}\p{N}]+/gu) ?? [];

// A name that is too wide loses one run of words: those that most others have too, and none that it needs to differ.
function shortNames(shown, width) {
  const names = plainNames(shown);
  const words = new Map([...names.values()].map(name => [name, wordsInName(name)]));
  const holders = Map.groupBy([...words.values()].flatMap(own => [...new Set(own)].map(word => ({word, own}))), ({word}) => word);
  const commonness = word => holders.get(word).length;
  const shortened = (name, isPath) => {
    const own = words.get(name);
    const spelled = (from, to) => `${own.slice(0, from).join("")}…${own.slice(to).join("")}`;
    const cuts = [];
    for (let from = 0; from < own.length && widthOf(spelled(from, own.length)) <= width; from++) {
      let to = Math.max(from + 1, own.length - MOST_WORDS_KEPT);
      while (widthOf(spelled(from, to)) > width) to++;
      const kept = own.toSpliced(from, to - from);
      if (!kept.length) continue;
      const rivals = holders.get(kept[0]).filter(other => kept.every(word => other.own.includes(word))).length;
      const lost = own.slice(from, to).reduce((sum, word) => sum + 1 / commonness(word), 0);
      // A path says most at its end, and any other name at both ends.
      const losesAnEnd = to === own.length || (!isPath && from === 0);
      cuts.push({text: spelled(from, to), rivals, cost: lost + losesAnEnd + (isPath ? from / 2 : 0)});
    }
    return cuts.sort((a, b) => a.rivals - b.rivals || a.cost - b.cost)[0]?.text ?? name;
  };
  return new Map([...names].map(([node, name]) => [node, widthOf(name) <= width ? name : shortened(name, node.kind === "path")]));
}
