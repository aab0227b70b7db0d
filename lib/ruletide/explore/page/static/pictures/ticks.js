// Labels for a logarithmic axis. Plotly's own crowd together at each power of ten.

const ROOM_FOR_A_LABEL = 90;
const ROUNDEST_FIRST = [1, 10, 5, 2, 3, 4, 6, 8, 7, 9, 1.5];

/** The powers of ten between which these values lie, with a margin. */
export function logRange(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)].map(Math.log10);
  const margin = (high - low) / 25 || 0.1;
  return [low - margin, high + margin];
}

/** Round values, about evenly spaced between two powers of ten, for an axis that is `width` pixels long. */
export function logTicks([low, high], width) {
  const count = Math.max(2, Math.floor(width / ROOM_FOR_A_LABEL));
  const step = (high - low) / count;
  return Array.from({ length: count }, (_, place) => roundest(low + (place + 0.5) * step, step / 5));
}

/** Both are logarithms. */
function roundest(wanted, leeway) {
  const decade = 10 ** Math.floor(wanted);
  const byDigits = [2, 3, 4, 5, 6].map((digits) => Number((10 ** wanted).toPrecision(digits)));
  const values = [...ROUNDEST_FIRST.map((first) => first * decade), ...byDigits];
  return values.find((value) => Math.abs(Math.log10(value) - wanted) <= leeway) ?? byDigits.at(-1);
}
