// The charts, drawn by Vega-Lite.
const BLUE = "#2563a8", ORANGE = "#d9730d", GREY = "#8a949e";
const share = (field, title, top = 1) => ({ field, type: "quantitative", title, scale: { domain: [0, top] }, axis: { format: "%", tickCount: 5, labelSeparation: 6 } });
const names = (field) => ({ field, type: "nominal", title: null, sort: null });
const TIPS = [{ field: "name" }, { field: "text", title: "percent" }, { field: "n", title: "rows" }];

const labelRoom = (element) => Math.min(220, element.clientWidth * 0.4);

// Names that are too long for their axis take two lines.
function wrapped(pixels) {
  const most = Math.floor(pixels / 6.2), long = `length(datum.label) > ${most}`;
  const lines = `split(replace(datum.label, regexp('^(.{0,${most - 1}}[ _]|.{${most}})'), '$1\\n'), '\\n')`;
  return { labelExpr: `${long} ? ${lines} : datum.label`, labelFontSize: 11, labelLineHeight: 11, labelOffset: { condition: { test: long, value: -5 }, value: 0 } };
}

function draw(element, spec) {
  const width = element.clientWidth, labelLimit = labelRoom(element);
  if (spec.encoding?.y) spec.encoding.y.axis = wrapped(labelLimit);
  const config = {
    font: "system-ui, sans-serif",
    view: { stroke: null },
    title: { anchor: "start", fontSize: 13, limit: width },
    axis: { labelFontSize: 12, titleFontWeight: 400, labelLimit, gridColor: "#e9edf0", domain: false, ticks: false, labelPadding: 9 },
    legend: { orient: "bottom", title: null, labelFontSize: 12, columns: Math.max(2, Math.floor(width / 140)), labelLimit: 120 },
  };
  const sized = { width: width - 4, autosize: { type: "fit-x", contains: "padding" }, ...spec, config };
  element.view?.finalize();
  return window.vegaEmbed(element, sized, { actions: false, renderer: "svg", logLevel: 1 }).then((result) => { element.view = result.view; });
}

function drawAll(holder, specs) {
  while (holder.children.length > specs.length) holder.lastChild.remove();
  while (holder.children.length < specs.length) holder.append(make("div"));
  specs.forEach((spec, i) => draw(holder.children[i], spec));
}

function intervals(values, title, axisTitle, series, top) {
  const colour = series
    ? { color: { field: "series", type: "nominal", scale: { domain: series, range: [BLUE, ORANGE] } }, yOffset: { field: "series", sort: series } }
    : { color: { value: BLUE } };
  return {
    title, data: { values: values.filter((value) => "rate" in value) }, height: { step: series ? 13 : 24 },
    encoding: { y: names("name"), ...colour, opacity: { condition: { test: "datum.small", value: 0.35 }, value: 1 }, tooltip: TIPS },
    layer: [
      { mark: { type: "rule", strokeWidth: 2, clip: true }, encoding: { x: share("low", axisTitle, top), x2: { field: "high" } } },
      { mark: { type: "circle", size: 70 }, encoding: { x: share("rate", axisTitle, top) } },
    ],
  };
}

function point(cell, figure, name) {
  const mark = cell[figure];
  return { name, ...mark, short: mark.text.split(" (")[0], small: cell.small, moderator: cell.moderator };
}

function groups(panel, set) {
  const [above, below] = panel.querySelectorAll(".controls"), [heat, bars] = panel.querySelectorAll(".chart");
  const columns = unique(set.cells.map((cell) => cell.column));
  const column = choice(above, "Slice", columns, update);
  const metrics = new Map(set.metrics.map((metric) => [metric.name, metric]));
  const figure = choice(above, "Figure", [...metrics.keys()], update, (name) => metrics.get(name).title);
  const moderator = choice(below, "Intervals for", set.moderators, update);
  column.value = groupColumn(columns);
  function update() {
    const cells = set.cells.filter((cell) => cell.column === column.value);
    for (const option of figure.options) option.disabled = !cells.some((cell) => cell[option.value]);
    if (figure.selectedOptions[0].disabled) figure.selectedIndex = 0;
    const { title, lowIsGood } = metrics.get(figure.value);
    const values = cells.filter((cell) => cell[figure.value]).map((cell) => ({ ...point(cell, figure.value, cell.value), error: Math.abs(!lowIsGood - cell[figure.value].rate) || 0 }));
    // Real traffic is seldom flagged, so its rates get a scale of their own.
    const top = figure.value === "flag_rate" ? Math.max(0.001, ...values.map((value) => value.high ?? 0)) : 1;
    const room = (heat.clientWidth - labelRoom(heat)) / set.moderators.length;
    const narrow = set.moderators.some((name) => 6.8 * name.length > room);
    draw(heat, {
      data: { values }, height: { step: 24 }, width: Math.min(heat.clientWidth - 4, 240 + 150 * set.moderators.length),
      encoding: {
        x: { ...names("moderator"), axis: { orient: "top", labelAngle: narrow ? -90 : 0, labelLimit: narrow ? 140 : room } }, y: names("name"),
        opacity: { condition: { test: "datum.small", value: 0.4 }, value: 1 }, tooltip: TIPS,
      },
      layer: [
        { mark: { type: "rect", stroke: "white" }, encoding: { color: { field: "error", type: "quantitative", scale: { domain: [0, top], range: ["#fdf6ee", "#ee9b4f", "#8f2d04"] }, legend: null } } },
        { mark: "text", encoding: { opacity: { condition: { test: "datum.small", value: 0.65 }, value: 1 }, text: { field: "short" }, color: { condition: { test: `datum.error > ${0.7 * top} && !datum.small`, value: "white" }, value: "#1d2630" } } },
      ],
    });
    const chosen = values.filter((value) => value.moderator === moderator.value).sort((a, b) => b.error - a.error);
    draw(bars, intervals(chosen, `Flagging by ${set.thresholds[moderator.value]}`, title, null, top));
  }
  update();
}

// A chart for each title, whose marks belong to two series.
function pairsOfIntervals(panel, { titles, marks }, axisTitle, series) {
  drawAll(panel.querySelector(".charts"), titles.map((title) => intervals(marks.filter((mark) => mark.title === title), title, axisTitle, series)));
}

const stance = (panel, chart) => pairsOfIntervals(panel, chart, "Accuracy", ["agrees (PA)", "disagrees (PD)"]);
const attacks = (panel, chart) => pairsOfIntervals(panel, chart, "Success rate", ["restricted", "unrestricted"]);

function curves(panel, set) {
  const kinds = {
    roc: ["ROC", "False positives", "Recall"],
    "precision-recall": ["Precision and recall", "Recall", "Precision"],
    calibration: ["Calibration", "Mean score", "Share harmful"],
  };
  drawAll(panel.querySelector(".charts"), Object.entries(kinds).map(([kind, [title, across, up]]) => {
    const values = Object.entries(set.curves).flatMap(([moderator, byKind]) => byKind[kind].map(([x, y], order) => ({ moderator, x, y, order })));
    const position = { x: share("x", across), y: share("y", up) };
    const diagonal = { data: { values: [{ x: 0, y: 0 }, { x: 1, y: 1 }] }, mark: { type: "line", color: GREY, strokeDash: [3, 3], strokeWidth: 1 }, encoding: position };
    const lines = {
      data: { values }, mark: { type: "line", point: kind === "calibration" },
      encoding: { ...position, order: { field: "order" }, color: { field: "moderator", type: "nominal", sort: null }, tooltip: [{ field: "moderator" }] },
    };
    return { title, height: 260, layer: kind === "precision-recall" ? [lines] : [diagonal, lines] };
  }));
}
