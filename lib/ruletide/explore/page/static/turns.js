// Actions run one after another. So a slow answer never overwrites a later one, and a key acts on the list as drawn.

import { failure } from "page/messages.js";

/** main.js fills these in: draw what the address names, load a new run, and show that work is under way. */
export const screen = { draw: null, reopen: null, setBusy: null };

let queue = Promise.resolve();
let waiting = 0;

export function act(action) {
  screen.setBusy(++waiting > 0);
  queue = queue
    .then(action)
    .catch((error) => (error.isStale ? screen.reopen(error.message) : Promise.reject(error)))
    .catch((error) => failure.show(error.message))
    .finally(() => screen.setBusy(--waiting > 0));
}
