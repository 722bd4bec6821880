// Elements, scales and the two kinds of chart. Text enters the page only as text nodes.

const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}
const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const digits = (value) => (value === null ? "–" : value.toPrecision(3).replace("-", "−"));
const whole = (value) => value.toLocaleString("en");
const interval = (value, low, high) =>
  digits(value) + (low === null ? "" : ` (${digits(low)} to ${digits(high)})`);

function extent(values) {
  const known = values.filter((value) => value !== null);
  return [known.reduce((a, b) => Math.min(a, b)), known.reduce((a, b) => Math.max(a, b))];
}

function evenTicks(low, high, count) {
  const least = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].map((m) => m * power).find((size) => size >= least);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

function logTicks(low, high, count) {
  if (high / low < 4) return evenTicks(low, high, count);
  const first = Math.ceil(Math.log2(low));
  const length = Math.floor(Math.log2(high)) - first + 1;
  const every = Math.ceil(length / count);
  return Array.from({ length }, (_, i) => 2 ** (first + i)).filter((_, i) => i % every === 0);
}

// A function from values to pixels, with ticks about `gap` pixels apart.
function scale([low, high], from, to, gap, log = false) {
  if (high - low <= 1e-9 * Math.abs(high)) {
    const room = Math.abs(high) / 10;
    [low, high] = room ? [low - room, high + room] : [0, 1];
  }
  const f = log ? Math.log : (value) => value;
  const place = (value) => from + ((f(value) - f(low)) / (f(high) - f(low))) * (to - from);
  const count = Math.max(3, Math.abs(to - from) / gap);
  const ticks = (log ? logTicks : evenTicks)(low, high, count);
  return Object.assign(place, { ticks });
}

const tickLabel = (value) => String(Number(value.toPrecision(4))).replace("-", "−");
const label = (x, y, anchor, text, more = {}) =>
  svg("text", { x, y, "text-anchor": anchor, ...more }, text);
const gridLine = (tick, ends) => svg("line", { class: tick === 0 ? "zero" : "grid", ...ends });

const xAxis = (x, top, bottom) =>
  x.ticks.flatMap((tick) => [
    gridLine(tick, { x1: x(tick), x2: x(tick), y1: top, y2: bottom }),
    label(x(tick), bottom + 15, "middle", tickLabel(tick)),
  ]);
const yAxis = (y, left, right) =>
  y.ticks.flatMap((tick) => [
    gridLine(tick, { x1: left, x2: right, y1: y(tick), y2: y(tick) }),
    label(left - 5, y(tick) + 4, "end", tickLabel(tick)),
  ]);

// Axes in `holder`, and what `draw` makes with the pens that it is given.
function lineChart(holder, { height, xs, ys, log, xTitle, yTitle, about }, draw) {
  const width = holder.clientWidth;
  const [left, right] = [34, width - 14];
  const [top, bottom] = [yTitle ? 34 : 8, height - (xTitle ? 38 : 20)];
  const [x, y] = [scale(xs, left, right, 60, log), scale(ys, bottom, top, 40)];
  const path = (points) =>
    points.map(([a, b], i) => `${i ? "L" : "M"}${x(a).toFixed(1)} ${y(b).toFixed(1)}`).join("");
  const pens = {
    line: (kind, points) => svg("path", { class: kind, d: path(points) }),
    band: (kind, points) => {
      const known = points.filter(([, low]) => low !== null);
      const inside = (value) => Math.min(Math.max(value, ys[0]), ys[1]);
      const edge = (side) => known.map((point) => [point[0], inside(point[side])]);
      return svg("path", { class: `band ${kind}`, d: path([...edge(1), ...edge(2).reverse()]) });
    },
    dot: (a, b) => svg("circle", { class: "dot", cx: x(a), cy: y(b), r: 3 }),
    name: (text) => label(right, 14, "end", text, { class: "name detail" }),
  };
  holder.replaceChildren(
    svg("svg", { width, height, role: "img", "aria-label": about },
      xAxis(x, top, bottom), yAxis(y, left, right),
      xTitle && label((left + right) / 2, height - 4, "middle", xTitle),
      yTitle && label(0, 28, "start", yTitle),
      draw(pens)),
  );
}

// Rows of { tag, name, estimate, beside }, highest first. An estimate is [value, low, high].
function rankChart(holder, rows, about) {
  const [width, step, left] = [holder.clientWidth, 18, 135];
  const bottom = rows.length * step + 4;
  const values = rows.flatMap((row) => [...row.estimate, ...(row.beside ?? [])]);
  const x = scale(extent(values), left + 8, width - 58, 36);
  const mark = ([value, low, high], y) => [
    low !== null && svg("line", { class: "line", x1: x(low), x2: x(high), y1: y, y2: y }),
    svg("circle", { class: "dot", cx: x(value), cy: y, r: 3.2 }),
  ];
  const drawn = rows.sort((a, b) => b.estimate[0] - a.estimate[0]).map((row, i) => {
    const y = (i + 0.5) * step + 2;
    const beside = row.beside ? `; null ${interval(...row.beside)}` : "";
    return svg("g", { class: "rank", "data-language": row.tag },
      svg("title", {}, `${row.name}: ${interval(...row.estimate)}${beside}`),
      svg("rect", { class: "hit", y: y - step / 2, width, height: step }),
      label(left, y + 4, "end", row.name),
      row.beside && svg("g", { class: "hollow" }, mark(row.beside, y + 3)),
      mark(row.estimate, row.beside ? y - 2 : y),
      label(width - 2, y + 4, "end", digits(row.estimate[0])));
  });
  holder.replaceChildren(
    svg("svg", { width, height: bottom + 22, role: "img", "aria-label": about },
      xAxis(x, 0, bottom), drawn),
  );
}
