// A table held by column, so that 100,000 rows cost no objects until some are shown.

const ARRAYS = {
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  float32: Float32Array,
  float64: Float64Array,
};

export class Table {
  #columns;
  #derived = new Map();

  /** `columns` maps each name to a function from a row's number to its value. */
  constructor(length, columns) {
    this.length = length;
    this.#columns = columns;
  }

  static of(rows) {
    return new Table(rows.length, new Map(Object.keys(rows[0] ?? {}).map((name) => [name, (row) => rows[row][name]])));
  }

  /** Reads what packing.py wrote. */
  static unpack(buffer) {
    const size = new DataView(buffer).getUint32(0, true);
    const { length, columns } = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, size)));
    const array = ([kind, offset, count]) => new ARRAYS[kind](buffer, 4 + size + offset, count);
    return new Table(length, new Map(columns.map(([name, layout]) => [name, unpackColumn(layout, array)])));
  }

  get names() {
    return [...this.#columns.keys()];
  }

  has(name) {
    return this.#columns.has(name);
  }

  /** A column that the table lacks is all null. */
  column(name) {
    return this.#columns.get(name) ?? (() => null);
  }

  /** NaN stands for null. */
  numbers(name) {
    const at = this.column(name);
    return at.numbers ?? this.once(`numbers ${name}`, () => Float64Array.from(this.places(), (row) => at(row) ?? NaN));
  }

  /** Whether the column holds any number. */
  measures(name) {
    return this.once(`measures ${name}`, () => {
      const at = this.column(name);
      for (let row = 0; row < this.length; row++) if (at(row) != null) return typeof at(row) === "number";
      return false;
    });
  }

  row(place) {
    return Object.fromEntries([...this.#columns].map(([name, at]) => [name, at(place)]));
  }

  rows(limit = Infinity) {
    return Array.from({ length: Math.min(limit, this.length) }, (_, place) => this.row(place));
  }

  places() {
    return this.once("places", () => new Uint32Array(this.length).map((_, place) => place));
  }

  take(places) {
    return new Table(places.length, new Map([...this.#columns].map(([name, at]) => [name, (row) => at(places[row])])));
  }

  /** The rows whose value in this column passes the test. */
  where(name, test) {
    const at = this.column(name);
    return this.take(kept(this.places(), (row) => test(at(row))));
  }

  /** The first row for each key. */
  distinct(keyAt) {
    const seen = new Set();
    return this.take(kept(this.places(), (row) => seen.size < seen.add(keyAt(row)).size));
  }

  with(columns) {
    return new Table(this.length, new Map([...this.#columns, ...Object.entries(columns)]));
  }

  /** Something that is worked out from this table, on first use. */
  once(key, make) {
    if (!this.#derived.has(key)) this.#derived.set(key, make());
    return this.#derived.get(key);
  }
}

/** As `places.filter(test)`, which for a typed array is several times slower. */
export function kept(places, test) {
  const found = new Uint32Array(places.length);
  let count = 0;
  for (let at = 0; at < places.length; at++) if (test(places[at])) found[count++] = places[at];
  return found.subarray(0, count);
}

function unpackColumn(layout, array) {
  if (layout.numbers) {
    const numbers = array(layout.numbers);
    return Object.assign((row) => (Number.isNaN(numbers[row]) ? null : numbers[row]), { numbers });
  }
  if (layout.codes) {
    const codes = array(layout.codes);
    return (row) => layout.values[codes[row]];
  }
  const [lengths, element] = [array(layout.lengths), unpackColumn(layout.elements, array)];
  const starts = new Uint32Array(lengths.length + 1);
  lengths.forEach((length, row) => (starts[row + 1] = starts[row] + length));
  return (row) => {
    const list = [];
    for (let place = starts[row]; place < starts[row + 1]; place++) list.push(element(place));
    return list;
  };
}
