// Saving a list as CSV, written as `ruletide show --format csv` writes it: users' text stays text.

import { h } from "page/dom.js";

const CONTROL = /[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const SPELLED = { "\t": "\\t", "\n": "\\n", "\r": "\\r" };
// Spreadsheets run such a cell, unless an apostrophe leads it.
const FORMULA = /^\s*[=+@-]/;

export function saveCsv(table, name) {
  const columns = table.names.map((column) => [table.column(column), column === "examples" ? ", " : " + "]);
  const lines = Array.from(table.places(), (row) => columns.map(([at, joint]) => cell(at(row), joint)));
  const file = new Blob(
    [table.names.map(text), ...lines].map((line) => `${line.join(",")}\n`),
    { type: "text/csv" },
  );
  const href = URL.createObjectURL(file);
  h("a", { href, download: `${name}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function cell(value, joint) {
  if (Array.isArray(value)) return text(value.join(joint));
  if (typeof value === "number") return String(value).replace("Infinity", "inf");
  if (typeof value === "boolean") return value ? "True" : "False";
  return text(value ?? "");
}

function text(value) {
  const shown = value.replace(CONTROL, spelled);
  const safe = FORMULA.test(shown) ? `'${shown}` : shown;
  return /[",]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

function spelled(character) {
  const code = character.charCodeAt(0).toString(16);
  return SPELLED[character] ?? (code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`);
}
