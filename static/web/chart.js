// Draws each .chart in the style sheet's colours, and again when its figure or the theme changes.

const dark = matchMedia("(prefers-color-scheme: dark)");
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
const options = { displayModeBar: false, showSendToCloud: false, showTips: false, responsive: true };

function paint(trace) {
  const color = colour(trace.meta);
  trace.marker = { ...trace.marker, color, line: { color, width: 1.5 } };
  trace.line = { ...trace.line, color };
}

// Labels that may not turn are thinned to those that fit. The last one always stays.
function thin(axis, width) {
  const step = Math.ceil((axis.tickvals.length * 100) / Math.max(width - 110, 100));
  const fits = (_, index, all) => (all.length - 1 - index) % step === 0;
  Object.assign(axis, { tickvals: axis.tickvals.filter(fits), ticktext: axis.ticktext.filter(fits) });
}

function draw(chart) {
  const source = document.getElementById(`${chart.id}-figure`)?.textContent;
  if (!source || chart.drawn === source + dark.matches) return;
  const { data, layout } = JSON.parse(source);
  data.forEach(paint);
  if (layout.xaxis?.ticktext && layout.xaxis.tickangle === 0) thin(layout.xaxis, chart.clientWidth);
  layout.font = { family: getComputedStyle(chart).fontFamily, color: colour("ink"), size: 13 };
  layout.paper_bgcolor = layout.plot_bgcolor = colour("paper");
  layout.showlegend ??= chart.clientWidth > 600; // the table below explains the symbols too
  for (const axis of [layout.xaxis, layout.yaxis].filter(Boolean)) {
    axis.gridcolor = axis.zerolinecolor = colour("line");
  }
  for (const shape of layout.shapes ?? []) shape.line.color = colour("ink");
  Plotly.react(chart, data, layout, options);
  if (!chart.drawn) chart.on("plotly_click", follow);
  chart.drawn = source + dark.matches;
}

function follow({ points: [{ customdata }] }) {
  if (customdata) location.assign(customdata);
}

// Plotly is large, so it is fetched only once a page really has a chart.
const script = Object.assign(document.createElement("script"), { onload: drawAll });
const plotly = document.currentScript.dataset.plotly;

function drawAll() {
  const charts = document.querySelectorAll(".chart");
  if (window.Plotly) charts.forEach(draw);
  else if (charts.length && !script.src) document.head.append(Object.assign(script, { src: plotly }));
}

drawAll();
document.addEventListener("htmx:afterSettle", drawAll);
dark.addEventListener("change", drawAll);
