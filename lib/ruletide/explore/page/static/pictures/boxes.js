// What the map shows: boxes of a few items each.
// `inside` are the links or rules within a box, and `bridges` those between two.
import { labelsOf } from "page/names.js";
import { itemsOf } from "page/pictures/pairs.js";

const ITEMS_A_BOX = 7;
const RULES_A_BOX = 8;
// Once the last box is started, rules are read to this multiple of its rank.
// Weaker ones would fill the boxes with noise.
const DEPTH = 3;
// Every so many boxes, one is a link that no bundle holds.
const LONE_LINK_EVERY = 6;

/** A box for each of the first bundles, with the strongest links of items that are in none between them. */
export function bundleBoxes(bundleRows, linkRows, wanted) {
  const bundled = new Set(bundleRows.map((row) => row.item));
  const links = linkRows.map(itemsOf);
  const bundles = [...Map.groupBy(bundleRows, (row) => row.bundle)].map(([bundle, rows]) => ({
    title: `Bundle ${bundle}`,
    labels: new Map(rows.slice(0, ITEMS_A_BOX).map((row) => [row.item, labelsOf(row, "item")[0]])),
    size: rows.length,
  }));
  const lone = [];
  for (const { items, labels } of links) {
    if (items.some((item) => bundled.has(item))) continue;
    lone.push({ title: "Pair", labels: new Map(items.map((item, place) => [item, labels[place]])), isLone: true });
    for (const item of items) bundled.add(item);
  }
  const boxes = [];
  while (boxes.length < wanted && bundles.length + lone.length) {
    const isTurnOfLone = boxes.length % LONE_LINK_EVERY === LONE_LINK_EVERY - 1;
    const [first, second] = isTurnOfLone ? [lone, bundles] : [bundles, lone];
    boxes.push({ inside: [], ...(first.shift() ?? second.shift()) });
  }
  const boxOf = boxesByItem(boxes);
  const bridges = [];
  for (const link of links.filter(({ items }) => items.every((item) => boxOf.has(item)))) {
    const [one, other] = link.items.map((item) => boxOf.get(item));
    (one === other ? one.inside : bridges).push(link);
  }
  return { boxes, bridges, hasMore: bundles.length + lone.length > 0 };
}

/** From the best rule down, each whole rule joins the box that holds some of its items, or starts one. */
export function ruleBoxes(ruleRows, wanted) {
  const [boxes, bridges, boxOf] = [[], [], new Map()];
  let [hasMore, lastRank] = [false, Infinity];
  for (const rule of ruleRows.map(itemsOf)) {
    if (hasMore && rule.row.rank > lastRank) break;
    const homes = new Set(rule.items.filter((item) => boxOf.has(item)).map((item) => boxOf.get(item)));
    const fresh = rule.items.filter((item) => !boxOf.has(item));
    if (homes.size > 1) {
      if (rule.items.length === 2) bridges.push(rule);
      continue;
    }
    if (!homes.size && boxes.length === wanted) {
      hasMore = true;
      continue;
    }
    if (!homes.size) boxes.push({ title: `Rule ${rule.row.rank} and its neighbours`, labels: new Map(), inside: [] });
    if (!homes.size && boxes.length === wanted) lastRank = DEPTH * rule.row.rank;
    const [box = boxes.at(-1)] = homes;
    if (homes.size && (box.inside.length === RULES_A_BOX || box.labels.size + fresh.length > ITEMS_A_BOX)) continue;
    box.inside.push(rule);
    for (const item of fresh) {
      box.labels.set(item, rule.labels[rule.items.indexOf(item)]);
      boxOf.set(item, box);
    }
  }
  return { boxes, bridges, hasMore };
}

export function boxesByItem(boxes) {
  return new Map(boxes.flatMap((box) => [...box.labels.keys()].map((item) => [item, box])));
}
