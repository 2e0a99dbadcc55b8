// The curves, as SVG. A moderator has the same colour and dashes in every chart of the page.
const LINE_COLOURS = ["#2563a8", "#1d2630", "#0f8a6d", "#9a4fb5", "#7a838d"], DASHES = ["none", "6 3", "1.5 2.5"];
const CURVES = {
  roc: ["Catching against wrong flags", "Harmless posts flagged", "Harmful posts caught"],
  "precision-recall": ["Right flags against catching", "Harmful posts caught", "Flagged posts that are harmful"],
  calibration: ["Scores against the truth", "Mean score", "Posts that are harmful"],
};

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function line(moderator, points) {
  const at = unique(chartData.flatMap((chart) => chart.curves?.map((own) => own.moderator) ?? [])).indexOf(moderator);
  const stroke = LINE_COLOURS[at % LINE_COLOURS.length], dashes = DASHES[Math.floor(at / LINE_COLOURS.length) % DASHES.length];
  return shape("polyline", { points: points.join(" "), fill: "none", stroke, "stroke-width": 2, "stroke-dasharray": dashes, "stroke-linecap": "round" });
}

function curves(panel, { curves }) {
  const x = (share) => 52 + 250 * share, y = (share) => 208 - 200 * share;
  const label = (text, attributes) => shape("text", { "text-anchor": "middle", ...attributes }, text);
  const figures = Object.entries(CURVES).map(([kind, [title, across, up]]) => {
    const grid = [0, 0.25, 0.5, 0.75, 1].flatMap((share) => [
      shape("path", { d: `M${x(share)} ${y(0)}V${y(1)}M${x(0)} ${y(share)}H${x(1)}`, class: "grid" }),
      label(`${100 * share}%`, { x: x(share), y: 223 }),
      label(`${100 * share}%`, { x: 47, y: y(share) + 4, "text-anchor": "end" }),
    ]);
    if (kind !== "precision-recall") grid.push(shape("path", { d: `M${x(0)} ${y(0)}L${x(1)} ${y(1)}`, class: "grid" }));
    const titles = [label(across, { x: x(0.5), y: 241 }), label(up, { transform: `translate(11 ${y(0.5)}) rotate(-90)` })];
    // The first point comes twice, so that a curve of one point still shows.
    const lines = curves.map((own) => line(own.moderator, [...own[kind].slice(0, 1), ...own[kind]].map(([a, b]) => [x(a), y(b)])));
    const picture = shape("svg", { viewBox: "0 0 320 248", role: "img", "aria-label": `${up} against ${across.toLowerCase()}` }, ...grid, ...titles, ...lines);
    return make("figure", {}, make("figcaption", {}, title), picture);
  });
  const sample = (moderator) => shape("svg", { viewBox: "0 0 26 8", "aria-hidden": true }, line(moderator, [[1, 4], [25, 4]]));
  const legend = curves.map(({ moderator }) => make("span", {}, sample(moderator), moderator));
  panel.append(make("div", { className: "legend" }, ...legend), make("div", { className: "charts" }, ...figures));
}
