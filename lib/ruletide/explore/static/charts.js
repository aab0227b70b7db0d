"use strict";

const CHART_COLOURS = ["#0b7285", "#e07b1a", "#6a4fb3", "#2f9e5b", "#c2416b", "#3c78d8", "#8a6d3b", "#66757f"];

/** Draw a Plotly figure in the house style. Users' text in it must be escaped already: Plotly reads some HTML. */
function drawChart(element, { data, layout }) {
  const axis = {
    gridcolor: "#edf1f3", linecolor: "#cfd9de", zeroline: false, automargin: true, title: { standoff: 8 },
  };
  const style = {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#41525c" },
    colorway: CHART_COLOURS,
    margin: { l: 10, r: 10, t: 10, b: 10 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    hoverlabel: { bgcolor: "white", font: { color: "#17252e" }, align: "left" },
    xaxis: axis,
    yaxis: axis,
  };
  const config = { responsive: true, displayModeBar: false };
  return Plotly.react(element, data, { template: { layout: style }, ...layout }, config);
}
