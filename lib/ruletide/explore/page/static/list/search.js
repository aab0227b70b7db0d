// Finding rows by their items.

import { labelColumn, listOf } from "page/names.js";

/** Letter case, accents and the width of characters do not count. */
const folded = (text) =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();

/** A mask for each item asked for. Commas part the items, and all words of one must be in one name and its label. */
export function searched(table, columns, search) {
  const asked = folded(search)
    .split(/[,、→]|\s\+\s/)
    .map((item) => item.split(/\s+/).filter(Boolean));
  return asked
    .filter((words) => words.length)
    .map((words) => {
      const { texts, owners, codes } = mentions(table, columns);
      const fits = texts.map((text) => words.every((word) => text.includes(word)));
      const mask = new Uint8Array(table.length);
      for (let place = 0; place < codes.length; place++) if (fits[codes[place]]) mask[owners[place]] = 1;
      return mask;
    });
}

/** Row `owners[i]` holds the item whose name and label are `texts[codes[i]]`. */
export function mentions(table, columns) {
  return table.once("mentions", () => {
    const [known, texts, owners, codes] = [new Map(), [], [], []];
    for (const column of columns) {
      const [itemsAt, labelsAt] = [column, labelColumn(column, (name) => table.has(name))].map((name) =>
        table.column(name),
      );
      for (let row = 0; row < table.length; row++) {
        const labels = listOf(labelsAt(row));
        listOf(itemsAt(row)).forEach((item, place) => {
          const text = labels[place] ? `${item} ${labels[place]}` : item;
          if (!known.has(text)) known.set(text, texts.push(folded(text)) - 1);
          owners.push(row);
          codes.push(known.get(text));
        });
      }
    }
    return { texts, owners, codes };
  });
}
