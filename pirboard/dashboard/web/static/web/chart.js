// Draws the figure in #chart-figure, in the style sheet's colours, and again when it changes.

function drawChart() {
  const chart = document.getElementById("chart");
  const source = document.getElementById("chart-figure")?.textContent;
  if (!source || chart.dataset.drawn === source) return;
  const style = getComputedStyle(document.body);
  const colour = (name) => style.getPropertyValue(`--${name}`).trim();
  const { data, layout } = JSON.parse(source);
  for (const trace of data) {
    const color = colour(trace.meta);
    const outline = trace.type === "bar" ? { color: colour("paper"), width: 1 } : { color, width: 1.5 };
    trace.marker = { ...trace.marker, color, line: outline };
    trace.line = { ...trace.line, color };
  }
  layout.font = { family: style.fontFamily, color: colour("ink"), size: 13 };
  layout.showlegend ??= chart.clientWidth > 600; // the table below explains the symbols too
  layout.xaxis.gridcolor = layout.yaxis.gridcolor = colour("line");
  Plotly.react(chart, data, layout, {
    displayModeBar: false,
    displaylogo: false,
    showSendToCloud: false,
    responsive: true,
  });
  if (!chart.dataset.drawn) {
    chart.on("plotly_click", ({ points }) => points[0].customdata && location.assign(points[0].customdata));
  }
  chart.dataset.drawn = source;
}

drawChart();
document.addEventListener("htmx:afterSettle", drawChart);
