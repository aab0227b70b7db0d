// The source of the mailed file: parts that lie compressed in the page itself.

import { inScope, keyAt, SIDES } from "page/keys.js";
import { Table } from "page/table.js";

const parts = new Map([...document.querySelectorAll("script[data-part]")].map((part) => [part.dataset.part, part]));
const tables = new Map();

async function open(name) {
  if (!parts.has(name)) throw new Error(`This file lacks its part “${name}”. It may have been cut short.`);
  const text = atob(parts.get(name).textContent);
  const bytes = new Uint8Array(text.length);
  for (let place = 0; place < text.length; place++) bytes[place] = text.charCodeAt(place);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

function whole(name) {
  if (!tables.has(name))
    tables.set(
      name,
      open(`tables/${name}`)
        .then((part) => part.arrayBuffer())
        .then(Table.unpack),
    );
  return tables.get(name);
}

export const embedded = {
  json: async (name) => (await open(name)).json(),
  text: async (name) => (await open(name)).text(),

  async table(name, scope, by) {
    const rows = inScope(await whole(name), scope);
    // As the server has it: over all periods, a rule stands once in each group, as the newest period lists it.
    return name === "rules" && scope.period == null ? rows.distinct(keyAt(rows, SIDES, by)) : rows;
  },

  async histories(rules, _scope, by) {
    const [held, asked] = [await whole("history"), Table.of(rules)];
    const [heldKey, askedKey] = [held, asked].map((rows) => keyAt(rows, SIDES, by));
    const places = held.once("by rule", () => new Map(Array.from(held.places(), (row) => [heldKey(row), row])));
    return rules.map((_, row) => (places.has(askedKey(row)) ? held.row(places.get(askedKey(row))) : null));
  },
};
