// Making elements. Text goes in as text nodes only, never as HTML.

/** `h("a.item.wide", {href}, "text")`. The attributes may be left out, and null or false children are skipped. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  return filled(element, rest);
}

export const svg = (tag, ...rest) => filled(document.createElementNS("http://www.w3.org/2000/svg", tag), rest);

export const card = (title, note, ...children) =>
  h("section.card", h("h2", title), note && h("p.note", note), children);

export const heading = (title, ...lede) =>
  h("header.heading", h("h1", { tabindex: -1 }, title), lede.some(Boolean) && h("p.lede", lede));

export const fill = (element, ...children) => element.replaceChildren(...present(children));

export const joined = (parts, joint) => present(parts).flatMap((part, place) => (place ? [joint(), part] : [part]));

/** `options` are [value, title] pairs. */
export function select(title, options, onchange) {
  const choices = options.map(([value, text]) => h("option", { value }, text));
  const control = h("select", { "aria-label": title, onchange: () => onchange(control.value) }, choices);
  return { control, element: h("label.field", h("span", title), control) };
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function filled(element, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (typeof value === "boolean" && !name.startsWith("aria-")) element.toggleAttribute(name, value);
    else if (value != null) element.setAttribute(name, value);
  }
  element.append(...present(rest));
  return element;
}
