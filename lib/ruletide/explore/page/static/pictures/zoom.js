// A frame in which a drawing is zoomed by buttons, keys or Ctrl and the wheel. It pans by scrolling or dragging.
import { h } from "page/dom.js";

const STEP = 1.25;
const LARGEST = 3;
// Names stay legible down to this scale, so a narrow frame opens on a part of the drawing.
const LEGIBLE = 0.85;
const PAPER_WIDTH = 640;

export function zoomFrame({ element, width, height }, name) {
  const frame = h("div.zoom-frame", { tabindex: 0, role: "group", "aria-label": name }, element);
  const fitting = () => Math.min(frame.clientWidth / width, 1.1);
  let scale = 1;

  function zoomTo(wanted, x = frame.clientWidth / 2, y = 0) {
    const [before, left, top] = [scale, frame.scrollLeft, frame.scrollTop];
    scale = Math.min(Math.max(wanted, Math.min(fitting(), 1) / STEP ** 2), LARGEST);
    frame.style.setProperty("--scale", scale);
    frame.scrollTo(((left + x) * scale) / before - x, ((top + y) * scale) / before - y);
  }

  const actions = { "+": () => zoomTo(scale * STEP), "-": () => zoomTo(scale / STEP), 0: () => zoomTo(fitting()) };
  frame.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey) return;
    actions[event.key === "=" ? "+" : event.key]?.();
  });
  frame.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    const { left, top } = frame.getBoundingClientRect();
    zoomTo(scale * STEP ** Math.max(-1, Math.min(-event.deltaY / 40, 1)), event.clientX - left, event.clientY - top);
  });
  frame.addEventListener("pointermove", (event) => {
    if (event.pointerType === "mouse" && event.buttons === 1 && element.contains(event.target)) {
      frame.scrollBy(-event.movementX, -event.movementY);
    }
  });
  const opening = new ResizeObserver(() => {
    if (!frame.clientWidth) return;
    opening.disconnect();
    zoomTo(Math.max(fitting(), LEGIBLE), 0);
    frame.style.setProperty("--tallest", `${Math.ceil(height * scale) + 20}px`);
  });
  opening.observe(frame);
  frame.style.setProperty("--paper-scale", Math.min(PAPER_WIDTH / width, 1));

  const button = (key, text) => h("button", { onclick: actions[key], "aria-keyshortcuts": key }, text);
  return [h("div.buttons.screen-only", button("+", "Zoom in"), button("-", "Zoom out"), button("0", "Fit")), frame];
}
