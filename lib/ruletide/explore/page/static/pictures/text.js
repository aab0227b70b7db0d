// Words for pictures, and how much room they take.

const ruler = new OffscreenCanvas(1, 1).getContext("2d");

/** In pixels, at the size of a chart's labels. */
export function textWidth(text) {
  ruler.font = `12px ${getComputedStyle(document.body).fontFamily}`;
  return ruler.measureText(text).width;
}

/** Cut in the middle, as names that start alike mostly differ at the end. */
export function shortened(text, width) {
  const letters = [...text];
  let cut = text;
  for (let kept = Math.min(letters.length, width) >> 1; kept > 0 && textWidth(cut) > width; kept--) {
    cut = `${letters.slice(0, kept).join("")}…${letters.slice(-kept).join("")}`;
  }
  return cut;
}

export const LEFT_OUT = "This file leaves them out. The command ruletide review shows everything.";
