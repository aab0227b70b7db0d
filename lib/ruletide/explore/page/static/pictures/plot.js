// A Plotly chart in the house style, which follows the width of its place, on paper too.
import { plotly } from "page/data.js";
import { h } from "page/dom.js";

// In pixels. It fits A4 and Letter within margins of an inch.
const PAPER_WIDTH = 570;
const CONFIG = {
  displayModeBar: false, showTips: false, typesetMath: false, showAxisRangeEntryBoxes: false, doubleClick: "reset",
};
export const COLOURS = 8; // The last is grey.
// With as many digits as it takes, so that the labels of a zoomed axis differ.
export const SHARE_TICKS = ".6~p";

/** `figure(width)` gives Plotly's data and layout. `events` are handlers by the names of Plotly's events. */
export function plot(description, height, figure, events = {}) {
  return Object.assign(h("ruletide-plot"), { description, height, figure, events });
}

/** Plotly reads some HTML in its labels, links included. */
export function plotText(text) {
  return String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

export function token(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

export function seriesColour(index) {
  return token(`series-${(index % COLOURS) + 1}`);
}

class Plot extends HTMLElement {
  #observer = new ResizeObserver(() => this.draw());
  #canvas = h("div", { role: "img" });
  #library = null;
  #width = 0;

  async connectedCallback() {
    this.#canvas.ariaLabel = this.description;
    this.#canvas.style.height = `${this.height}px`;
    this.replaceChildren(this.#canvas);
    try {
      this.#library = await plotly();
    } catch {
      const message = "This chart cannot be drawn, as its library did not load. Reload the page to try again.";
      this.replaceChildren(h("p.plot-failure", { role: "status" }, message));
      return;
    }
    if (this.isConnected) this.#observer.observe(this);
  }

  disconnectedCallback() {
    this.#observer.disconnect();
    this.#library?.purge(this.#canvas);
    this.#width = 0;
  }

  /** Shows the label of a point of the first trace, as pointing would. */
  pointAt(pointNumber) {
    if (this.#width) this.#library.Fx.hover(this.#canvas, [{ curveNumber: 0, pointNumber }]);
  }

  draw(width = this.clientWidth) {
    if (!this.#library || !width || width === this.#width) return;
    const isFirst = !this.#width;
    this.#width = width;
    this.redraw();
    for (const [name, handler] of isFirst ? Object.entries(this.events) : []) this.#canvas.on(name, handler);
  }

  redraw() {
    const { data, layout } = this.figure(this.#width);
    const frame = { template: { layout: houseStyle() }, uirevision: true, width: this.#width, height: this.height };
    this.#library.react(this.#canvas, data, { ...frame, ...layout }, CONFIG);
  }
}

function houseStyle() {
  const axis = { gridcolor: token("line"), zeroline: false, automargin: true, title: { standoff: 8 } };
  return {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: token("muted") },
    margin: { l: 10, r: 24, t: 20, b: 10 },
    showlegend: false,
    hovermode: "closest",
    hoverlabel: { bgcolor: token("paper"), font: { color: token("ink"), size: 12 }, align: "left" },
    // Under a finger, dragging scrolls the page.
    dragmode: matchMedia("(any-pointer: coarse)").matches ? false : "zoom",
    xaxis: axis,
    yaxis: axis,
  };
}

function drawAll(width) {
  for (const each of document.querySelectorAll("ruletide-plot")) each.draw(width);
}

customElements.define("ruletide-plot", Plot);
// Paper is laid out with no turn for a ResizeObserver.
addEventListener("beforeprint", () => drawAll(PAPER_WIDTH));
addEventListener("afterprint", () => drawAll());
