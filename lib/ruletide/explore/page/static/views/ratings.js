// Every rating of the folder, whatever the period, group, estimator or filters.

import { h, heading } from "page/dom.js";
import { moment } from "page/format.js";
import { SIDES } from "page/keys.js";
import { equal } from "page/list/choosing.js";
import { list } from "page/list/list.js";
import { ruleLink } from "page/names.js";
import { allRatings } from "page/ratings.js";

export async function ratingsView(scope) {
  const spec = {
    noun: "ratings",
    subject: "Rule",
    items: SIDES,
    usualOrder: "Latest first",
    shown: [],
    name: (row) => ruleLink(row),
    rule: (row) => row,
    remarks: (row) => [
      h(`span.badge.${row.relevant ? "rising" : "falling"}`, row.relevant ? "relevant" : "not relevant"),
      moment(row.time),
    ],
    tabs: {
      name: "view",
      options: [
        { value: "all", title: "All" },
        { value: "liked", title: "Relevant", test: equal("relevant", true) },
        { value: "disliked", title: "Not relevant", test: equal("relevant", false) },
      ],
    },
    none: "No rule is rated yet. Rate some under Rules, with ✓ and ✕ or the keys y and n.",
  };
  const { element, refresh } = list(
    async () => {
      const stored = await allRatings();
      return { stored, order: stored.places().toReversed() };
    },
    spec,
    scope,
  );
  const lede = "A rating holds in every period, group and estimator, and stays when the folder is mined again.";
  return { content: [heading("Your ratings", lede), element], refresh };
}
