// What the page tells the reader: a failure, a piece of news, and the outcome of a rating.

import { fill, h } from "page/dom.js";

function messageBox(kind, role) {
  const text = h("p", { role });
  const actions = h("span.actions");
  const close = h("button.quiet", { "aria-label": "Dismiss", onclick: () => show() }, "✕");
  const element = h(`div.message.${kind}.empty`, text, actions);

  /** With no words, it goes away. Its text stays in the document, or a screen reader would miss the next. */
  function show(words, action) {
    fill(text, words);
    fill(actions, words && [action, close]);
    element.classList.toggle("empty", !words);
  }
  return { element, show };
}

export const failure = messageBox("failure", "alert");
export const news = messageBox("news", "status");
export const outcome = messageBox("outcome", "status");

export const messages = h(
  "aside.messages",
  { "aria-label": "Messages" },
  [failure, news, outcome].map(({ element }) => element),
);
