// Each picture is a function from the chosen scope to its cards, or to null where there is nothing to show.
export { evaluation } from "page/pictures/evaluation.js";
export { seenAgainstExpected } from "page/pictures/expected.js";
export { itemHistory, ruleHistory } from "page/pictures/history.js";
export { itemMap } from "page/pictures/map.js";
export { categoryMatrix } from "page/pictures/matrix.js";
export { movers } from "page/pictures/movers.js";
export { ruleScatter } from "page/pictures/scatter.js";
