// The report's figures, and the highlight that they share.

const data = JSON.parse(byId("figures").textContent);
const languages = new Map(data.languages.map((row) => [row.language, row]));
const colours = new Map(
  data.languages.map((row, i) => [row.language, `color:hsl(${210 + i * 137.5} 62% 40%)`]),
);
const nameOf = (tag) => languages.get(tag).name;
const estimate = (row, name) => [row[name], row[`${name}_low`], row[`${name}_high`]];
const series = (tag, ...parts) =>
  svg("g", { class: "series", "data-language": tag, style: colours.get(tag) }, ...parts);
const reachable = (pens, points) => [pens.line("line", points), pens.line("reach", points)];

function rankRow(row, name, note = "") {
  const full = nameOf(row.language);
  const fits = (full + note).length <= 21;
  return { tag: row.language, name: (fits ? full : row.language) + note, estimate: estimate(row, name) };
}
const batchNote = (size) => (size === data.batchSize ? "" : ` (n = ${size})`);

// A curve's points are [radius, mean, low, high, null].
function curveAxes(rows) {
  const points = rows.flatMap((row) => row.curve);
  const highest = (...columns) => extent(points.flatMap((point) => columns.map((c) => point[c])))[1];
  const top = Math.min(highest(1, 3, 4), 1.5 * highest(1, 4)); // a wide band may be cut off
  const moves = (point) => point && Math.max(point[1], point[4]) >= top / 200;
  const radii = rows.flatMap(({ curve }) =>
    curve.filter((_, i) => [-1, 0, 1].some((step) => moves(curve[i + step]))).map(([r]) => r));
  return { xs: extent(radii), ys: [0, top], log: data.logRadius };
}

function curveParts(row, [from, to], pens, detail) {
  const points = row.curve.filter(([radius]) => radius >= from && radius <= to);
  const peaked = row.peak_radius !== null;
  return [
    pens.band(detail, points.map(([radius, , low, high]) => [radius, low, high])),
    pens.line(`null ${detail}`, points.map((point) => [point[0], point[4]])),
    ...reachable(pens, points),
    peaked && pens.dot(row.peak_radius, row.peak_entropy),
  ];
}

function drawCurves() {
  const rows = data.languages.filter((row) => row.curve.length);
  if (!rows.length) return;
  const axes = curveAxes(rows);
  const titles = { xTitle: axes.log ? "radius (log scale)" : "radius", yTitle: "mean entropy (bits)" };
  const height = Math.min(460, Math.max(300, innerWidth / 2));
  const peak = (row) => row.peak_radius === null
    ? "no peak" : `${digits(row.peak_entropy)} bits at ${digits(row.peak_radius)}`;
  lineChart(byId("all-curves"), { ...axes, ...titles, height, about: "All curves" }, (pens) =>
    rows.map((row) => series(row.language,
      curveParts(row, axes.xs, pens, "detail"), pens.name(`${row.name}: ${peak(row)}`))));
  byId("tags").replaceChildren(...rows.map(({ language, name }) =>
    html("button", { "data-language": language, title: name, style: colours.get(language) }, language)));
  const panels = rows.map((row) =>
    html("figure", { "data-language": row.language }, html("figcaption", {}, row.name), html("div")));
  byId("multiples").replaceChildren(...panels);
  rows.forEach((row, i) =>
    lineChart(panels[i].lastChild, { ...axes, height: 115, about: `${row.name}: ${peak(row)}` },
      (pens) => curveParts(row, axes.xs, pens, "")));
}

function drawRanking(holder) {
  const { measure } = holder.dataset;
  const rows = data.languages.filter((row) => row[measure] !== null).map((row) => {
    if (measure === "dimension") return rankRow(row, measure, batchNote(row.dimension_batch_size));
    if (measure !== "peak_entropy") return rankRow(row, measure);
    const edge = row.peak_on_edge && row.peak_radius !== null;
    return { ...rankRow(row, measure, edge ? " *" : ""), beside: estimate(row, "null_peak") };
  });
  rankChart(holder, rows, `Languages by ${measure}`);
}

function drawDimension(panel) {
  const { representation } = panel.dataset;
  const own = (row) => row.representation === representation && row.dimension !== null;
  const rows = data.dimensions.filter(own);
  rankChart(panel.firstChild,
    rows.map((row) => rankRow(row, "dimension", batchNote(row.batch_size))), "Languages by dimension");
  const scales = data.scales.filter(own);
  if (new Set(scales.map((row) => row.size)).size < 2) {
    panel.lastChild.replaceChildren(html("p", { class: "aside" }, "Too few sentences to vary the scale."));
    return;
  }
  const axes = {
    xs: extent(scales.map((row) => row.size)),
    ys: [0, extent(scales.flatMap((row) => estimate(row, "dimension")))[1]],
    log: true, xTitle: "sentences taken together (log scale)", yTitle: "dimension",
    height: Math.max(260, Math.min(460, rows.length * 18)), about: "Dimension by scale",
  };
  lineChart(panel.lastChild, axes, (pens) => rows.map(({ language, ties }) => {
    const points = scales.filter((row) => row.language === language)
      .map((row) => [row.size, ...estimate(row, "dimension")]);
    return series(language,
      pens.band("detail", points.map(([size, , low, high]) => [size, low, high])),
      reachable(pens, points), points.map(([size, value]) => pens.dot(size, value)),
      pens.name(nameOf(language) + (ties ? `: ${Math.round(ties * 100)}% tied neighbours` : "")));
  }));
}

function pairCell(pair) {
  if (!pair) return html("td");
  const [a, b, verdict, difference, low, high] = pair;
  const sign = { different: difference > 0 ? "+" : "−", equivalent: "=", undecided: "·" }[verdict];
  const title = `${nameOf(a)} less ${nameOf(b)}: ${interval(difference, low, high)}, ${verdict}`;
  return html("td", { class: verdict + (sign === "−" ? " lower" : ""), title }, sign);
}

function drawPairs() {
  const measure = byId("pair-measure").value;
  const pairs = new Map();
  for (const [of, a, b, verdict, difference, low, high] of data.pairs) {
    if (of !== measure) continue;
    pairs.set(`${a} ${b}`, [a, b, verdict, difference, low, high]);
    pairs.set(`${b} ${a}`, [b, a, verdict, -difference, -high, -low]);
  }
  const tags = [...new Set([...pairs.values()].map(([a]) => a))]
    .sort((a, b) => languages.get(b)[measure] - languages.get(a)[measure]);
  const head = (tag) => html("th", { "data-language": tag, title: nameOf(tag) }, tag);
  byId("matrix").replaceChildren(html("table", {},
    html("tr", {}, html("td"), tags.map(head)),
    tags.map((a) => html("tr", {}, head(a), tags.map((b) => pairCell(pairs.get(`${a} ${b}`)))))));
  const row = data.spreads.find((each) => each.measure === measure);
  byId("margin").textContent = `The margin is ${digits(row.margin)}. All pairs would be ` +
    `equivalent at about ${digits(row.smallest_margin)}. Languages are in order, highest first.`;
}

function highlight(tag) {
  document.body.classList.toggle("highlighting", Boolean(tag));
  for (const element of document.querySelectorAll("[data-language]")) {
    element.classList.toggle("on", element.dataset.language === tag);
  }
}

const chooser = byId("highlight");
const tagAt = (event) => event.target.closest("[data-language]")?.dataset.language;
chooser.addEventListener("change", () => highlight(chooser.value));
document.addEventListener("mouseover", (event) => highlight(tagAt(event) ?? chooser.value));
document.addEventListener("click", (event) => {
  if (!tagAt(event)) return;
  chooser.value = chooser.value === tagAt(event) ? "" : tagAt(event);
  highlight(chooser.value);
});

if (byId("pairs")) {
  drawPairs();
  byId("pair-measure").addEventListener("change", drawPairs);
  byId("matrix").addEventListener("mouseover", ({ target }) => {
    if (target.matches("td[title]")) byId("pair").textContent = target.title;
  });
}

let drawnWidth = 0;
function drawFigures() {
  if (drawnWidth === document.body.clientWidth) return;
  drawnWidth = document.body.clientWidth;
  drawCurves();
  document.querySelectorAll("[data-measure]").forEach(drawRanking);
  document.querySelectorAll("[data-representation]").forEach(drawDimension);
  highlight(chooser.value);
}
drawFigures();
addEventListener("resize", drawFigures);
