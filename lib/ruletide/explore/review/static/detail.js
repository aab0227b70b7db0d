// The panel about one rule.

import { byId, confidenceCell, fixed, make, percent, ratingButtons, ruleName, whole } from "./elements.js";

let plotly;

/** Plotly is several megabytes, so the list does not wait for it. */
function loadPlotly() {
  plotly ??= new Promise((onload, onerror) => {
    document.head.append(Object.assign(make("script"), { src: "shared/plotly.js", onload, onerror }));
  });
  return plotly;
}

export function showDetail({ rule, related, history }, { rate, open }) {
  const { values } = rule;
  byId("detail-rule").replaceChildren(ruleName(rule));
  byId("detail-sentence").textContent =
    `Of the ${whole(values.antecedent_count)} records with ${rule.labels.antecedent.join(" and ")}, ` +
    `${whole(values.count)} also hold ${rule.labels.consequent.join(" and ")}.`;
  byId("detail-rate").replaceChildren(ratingButtons(rule, rate));
  byId("detail-reason").textContent = [rule.reason, rule.example].filter(Boolean).join(": ") || "Is this rule relevant?";
  byId("detail-facts").replaceChildren(...facts(rule));
  byId("related").replaceChildren(...related.map((other) => {
    const name = make("td", "rule", ruleName(other), make("span", "note", other.group));
    const row = make("tr", "", name, confidenceCell(other), make("td", "number", ratingButtons(other, rate)));
    row.onclick = () => open(other);
    return row;
  }));
  if (!related.length) byId("related").append(make("tr", "", make("td", "muted", "No other rule shares its items.")));
  if (!byId("detail").open) byId("detail").showModal();
  if (history.support.length) loadPlotly().then(() => drawChart(byId("chart"), historyFigure(history)));
}

function facts({ values, group }) {
  return Object.entries({
    Period: values.period,
    Group: group,
    [`Score (${values.ranking})`]: `${fixed(values.score, 3)}, rank ${whole(values.rank)}`,
    Confidence: percent(values.confidence, 1),
    Support: percent(values.support, 2),
    Lift: fixed(values.lift, 2),
    "Confidence trend": values.trend,
    "Support trend": values.support_trend,
    Status: values.status,
  })
    .filter(([, value]) => value)
    .map(([name, value]) => make("div", "", make("dt", "", name), make("dd", "", value)));
}

function historyFigure({ periods, confidence, support, together, antecedent_count }) {
  const x = periods.map((label) => label.replaceAll("&", "&amp;").replaceAll("<", "&lt;"));
  const counts = together.map((count, index) => [count, antecedent_count[index]]);
  return {
    data: [
      { x, y: confidence, customdata: counts, mode: "lines+markers", cliponaxis: false, name: "Confidence",
        hovertemplate: "%{y:.1%} (%{customdata[0]:,} of %{customdata[1]:,})" },
      { x, y: support, yaxis: "y2", type: "bar", name: "Support", marker: { color: "#9cc7cf" }, hovertemplate: "%{y:.2%}" },
    ],
    layout: {
      showlegend: false,
      hovermode: "x unified",
      hoversubplots: "axis",
      xaxis: { type: "category", anchor: "y2", showgrid: false },
      yaxis: { domain: [0.38, 1], range: [0, 1.05], tickformat: ".0%", title: { text: "Confidence" } },
      yaxis2: { domain: [0, 0.3], tickformat: ".2~%", nticks: 4, title: { text: "Support" } },
    },
  };
}
