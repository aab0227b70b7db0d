// The pieces of the page. Text goes in as text nodes only, never as HTML.

export const byId = (id) => document.getElementById(id);
export const whole = new Intl.NumberFormat("en-US").format;
export const fixed = (value, digits) => (value === null ? "–" : value.toFixed(digits));
export const percent = (value, digits = 0) => (value === null ? "–" : `${fixed(value * 100, digits)}%`);
export const ruleText = ({ labels }) => `${labels.antecedent.join(" + ")} → ${labels.consequent.join(" + ")}`;

export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

export function ruleName(rule) {
  const side = (name, lead) =>
    make("span", name, lead, ...rule.labels[name].flatMap((label, index) => {
      const item = make("span", "item", label);
      item.title = rule.values[name][index];
      return [index > 0 && make("span", "joiner", " + "), item];
    }));
  return make("span", "name", side("antecedent"), side("consequent", make("span", "joiner", " → ")));
}

/** Pressing the button of the current rating clears it. */
export function ratingButtons(rule, rate) {
  const button = (relevant, className, sign, title) => {
    const element = make("button", className, sign);
    element.title = element.ariaLabel = title;
    element.ariaPressed = rule.relevant === relevant;
    element.onclick = (event) => {
      event.stopPropagation();
      // The second click of a double click would land on whichever rule has moved under the pointer.
      if (event.detail < 2) rate(rule, rule.relevant === relevant ? null : relevant);
    };
    return element;
  };
  return make("span", "rate", button(true, "yes", "✓", "Relevant"), button(false, "no", "✕", "Not relevant"));
}

export function confidenceCell({ values }) {
  const evidence = make("span", "note", `${whole(values.count)} of ${whole(values.antecedent_count)}`);
  return make("td", "number", percent(values.confidence), evidence);
}

export function ruleRow(rule, { rate, showPeriod }) {
  const { values } = rule;
  const note = make("span", "note", [showPeriod && values.period, rule.group, rule.reason].filter(Boolean).join(" · "));
  note.title = rule.example ?? "";
  const badges = [values.trend, values.status].filter((word) => word && word !== "insufficient");
  return make("tr", "",
    make("td", "number rank", whole(values.rank)),
    make("td", "rule", ruleName(rule), note),
    confidenceCell(rule),
    make("td", "number lift", fixed(values.lift, 1)),
    make("td", "history", sparkline(rule.sparkline), ...badges.map((word) => make("span", `badge ${word}`, word))),
    make("td", "number relevance", ...relevanceMeter(rule.relevance)),
    make("td", "number", ratingButtons(rule, rate)));
}

function relevanceMeter(relevance) {
  if (!relevance) return [make("span", "muted", "–")];
  const bar = make("span");
  bar.style.width = `${Math.min(1, Math.abs(relevance)) * 100}%`;
  return [fixed(relevance, 2), make("span", relevance < 0 ? "meter negative" : "meter", bar)];
}

/** Confidence from 0 to 1, on the same scale in every row. A period without the antecedent is a gap. */
function sparkline(series) {
  const [width, height, edge] = [96, 30, 2];
  const draw = (tag, attributes) => {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  };
  const steps = series.map((value, index) => {
    if (value === null) return "";
    const x = edge + (index * (width - 2 * edge)) / Math.max(series.length - 1, 1);
    const point = `${x.toFixed(1)} ${(height - edge - value * (height - 2 * edge)).toFixed(1)}`;
    return (series[index - 1] ?? null) === null ? `M${point}h0` : `L${point}`;
  });
  const picture = draw("svg", { class: "sparkline", width, height, "aria-hidden": true });
  picture.append(draw("path", { class: "floor", d: `M0 ${height - edge}H${width}` }), draw("path", { d: steps.join("") }));
  return picture;
}
