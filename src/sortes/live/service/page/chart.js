// A chart of lines over time, in SVG, with each line's name at its end.

const [HEIGHT, LEFT, TOP, BOTTOM, LINE_HEIGHT, LONGEST_NAME] = [220, 46, 10, 24, 15, 14];

// `lines` are {name, colour, points}, and a point is [Unix time, value].
export function lineChart(svg, lines, asPercent) {
  const drawn = lines.filter(({ points }) => points.length);
  const names = drawn.map(({ name }) => shortened([...name]));
  const width = svg.clientWidth;
  const add = (tag, attributes, text = "") => {
    const node = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.textContent = text;
    return node;
  };
  svg.replaceChildren();
  svg.setAttribute("height", HEIGHT);
  const labels = drawn.map(({ colour }, i) => add("text", { class: "label", fill: colour }, names[i]));
  const right = width - 8 - Math.max(0, ...labels.map((label) => label.getComputedTextLength()));

  const points = drawn.flatMap((line) => line.points);
  const [x0, x1] = extent(points.map(([time]) => time));
  const ticks = roundTicks(...extent([0, ...points.map(([, value]) => value)]));
  const x = (time) => LEFT + ((time - x0) / (x1 - x0)) * (right - LEFT);
  const y = (value) => TOP + ((ticks.at(-1) - value) / (ticks.at(-1) - ticks[0])) * (HEIGHT - TOP - BOTTOM);

  const style = { maximumSignificantDigits: 3, notation: "compact", style: asPercent ? "percent" : "decimal" };
  for (const value of ticks) {
    add("line", { x1: LEFT, x2: right, y1: y(value), y2: y(value) });
    add("text", { x: LEFT - 6, y: y(value) + 4, "text-anchor": "end" }, value.toLocaleString("en", style));
  }
  const anchors = right - LEFT > 260 ? [[0, "start"], [0.5, "middle"], [1, "end"]] : [[0, "start"], [1, "end"]];
  for (const [part, anchor] of anchors) {
    const time = x0 + part * (x1 - x0);
    add("text", { x: x(time), y: HEIGHT - 4, "text-anchor": anchor }, timeLabel(time, x1 - x0));
  }
  for (const { points, colour } of drawn.toReversed()) {
    add("polyline", { stroke: colour, points: points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ") });
  }
  spread(drawn.map(({ points }) => y(points.at(-1)[1]))).forEach((height, i) => {
    labels[i].setAttribute("x", right + 6);
    labels[i].setAttribute("y", height + 4);
  });
}

const shortened = (letters) =>
  (letters.length > LONGEST_NAME ? [...letters.slice(0, 7), "…", ...letters.slice(8 - LONGEST_NAME)] : letters).join("");

function extent(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return [low, high > low ? high : low + 1];
}

// Round numbers that reach from low to high.
function roundTicks(low, high) {
  const rough = (high - low) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  return Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step);
}

function timeLabel(time, span) {
  const style = span > 3 * 86400 ? { month: "short", day: "numeric" }
    : span > 86400 / 2 ? { weekday: "short", hour: "numeric" }
    : { timeStyle: span > 600 ? "short" : "medium" };
  return new Date(1000 * time).toLocaleString([], style);
}

// Moves heights apart, so that no two labels overlap and none leaves the chart.
function spread(heights) {
  const order = [...heights.keys()].sort((a, b) => heights[a] - heights[b]);
  let limit = -Infinity;
  for (const i of order) limit = heights[i] = Math.max(heights[i], limit + LINE_HEIGHT);
  limit = HEIGHT - BOTTOM + LINE_HEIGHT;
  for (const i of order.reverse()) limit = heights[i] = Math.min(heights[i], limit - LINE_HEIGHT);
  return heights;
}
