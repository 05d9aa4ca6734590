// Draws the figure in #burnup-figure, and again when it changes. A click opens the step's PR.

function drawBurnUp() {
  const chart = document.getElementById("burnup");
  const source = document.getElementById("burnup-figure")?.textContent;
  if (!source || chart.dataset.drawn === source) return;
  const style = getComputedStyle(chart);
  const { data, layout } = JSON.parse(source);
  for (const trace of data) trace.line.color = style.getPropertyValue(`--${trace.meta}`).trim();
  layout.font = { family: style.fontFamily, color: style.color, size: 13 };
  layout.yaxis.gridcolor = layout.yaxis.zerolinecolor = style.getPropertyValue("--line").trim();
  layout.uirevision = "kept"; // a refresh leaves the zoom alone
  const isNew = !chart.dataset.drawn;
  chart.dataset.drawn = source;
  Plotly.react(chart, data, layout, { displayModeBar: false, showTips: false, responsive: true });
  if (isNew) chart.on("plotly_click", (click) => location.assign(click.points[0].customdata));
}

drawBurnUp();
document.addEventListener("htmx:afterSettle", drawBurnUp);
