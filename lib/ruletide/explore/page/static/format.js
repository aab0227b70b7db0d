// Numbers and periods as a reader takes them in. Nothing is rounded to a 0 or a 100% that it is not.

import { outline } from "page/data.js";

export const BLANK = "–";

const style = (options) => new Intl.NumberFormat("en-US", options).format;
const places = (digits) => style({ minimumFractionDigits: digits, maximumFractionDigits: digits });
const [noPlaces, onePlace, twoPlaces] = [0, 1, 2].map(places);
const [oneDigit, twoDigits] = [1, 2].map((digits) => style({ maximumSignificantDigits: digits }));

const known = (format) => (value) => {
  if (value == null || Number.isNaN(value)) return BLANK;
  return (Number.isFinite(value) ? format(value, Math.abs(value)) : `${value < 0 ? "-" : ""}∞`).replace(/^-/, "−");
};

export const whole = known(noPlaces);

export const percent = known((share, size) => {
  if (size < 0.0095) return `${oneDigit(share * 100)}%`;
  if (size > 0.99 && size < 1) return `${onePlace(Math.trunc(share * 1000) / 10)}%`;
  return `${(size < 0.0995 ? twoDigits : noPlaces)(share * 100)}%`;
});

export const decimal = known((value, size) => {
  if (size && size < 0.1) return size < 1e-4 ? value.toExponential(1) : twoDigits(value);
  return (size >= 99.95 ? noPlaces : size >= 9.995 ? onePlace : twoPlaces)(value);
});

/** Money, or an expected count. */
export const amount = known((value, size) => {
  if (value > 0 && value < 0.05) return "<0.1";
  return (size >= 9.95 ? noPlaces : onePlace)(value);
});

export const pValue = known((value) => (value < 0.001 ? "<0.001" : twoDigits(value)));

/** A difference between two shares. */
export const points = known((change) => `${change > 0 ? "+" : ""}${percent(change).replace("%", " pts")}`);

export const plural = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

export const outOf = (count, total) => `${whole(count)} of ${whole(total)}`;

export const periodName = (period) => (outline.partial.includes(period) ? `${period} (partial)` : period);

export const moment = (time) => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

export const inWords = (parts, type = "conjunction") => new Intl.ListFormat("en-GB", { type }).format(parts);

export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);
