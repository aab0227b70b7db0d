// The frame of a chart of shares over periods. A period's place in the list is its x.
import { SHARE_TICKS, plotText, token } from "page/pictures/plot.js";
import { shortened, textWidth } from "page/pictures/text.js";

const AXIS_ROOM = 60;
const LABEL_GAP = 14;
const WIDEST_LABEL = 130;

export function periodLayout(periods, chosen, width, title) {
  const labels = periods.map((period) => shortened(period, WIDEST_LABEL));
  const room = Math.max(...labels.map(textWidth)) + LABEL_GAP;
  const fitting = Math.max(1, (width - AXIS_ROOM - room / 2) / room);
  const step = Math.ceil(periods.length / fitting);
  // Counted from the end, so that the latest period is named.
  const ticks = [...periods.keys()].filter((place) => (periods.length - 1 - place) % step === 0);
  return {
    dragmode: false,
    margin: { r: room / 2 },
    xaxis: {
      range: [-0.5, periods.length - 0.5],
      tickvals: ticks,
      ticktext: ticks.map((place) => plotText(labels[place])),
      tickangle: 0,
      ticks: "outside",
      showgrid: false,
      fixedrange: true,
    },
    yaxis: { title: { text: title }, tickformat: SHARE_TICKS, rangemode: "tozero", fixedrange: true },
    ...(periods.includes(chosen) && band(periods.indexOf(chosen))),
  };
}

function band(place) {
  const box = { x0: place - 0.5, x1: place + 0.5, yref: "paper", y0: 0, y1: 1 };
  const label = { x: place, yref: "paper", y: 1, yanchor: "bottom", showarrow: false, font: { size: 11 } };
  return {
    shapes: [{ type: "rect", layer: "below", fillcolor: token("tint"), line: { width: 0 }, ...box }],
    annotations: [{ text: "chosen", ...label }],
  };
}
