// The source of the served page: requests to `ruletide review`, each naming its token, folder and run.

import { SIDES } from "page/keys.js";
import { Table } from "page/table.js";

const NO_ANSWER = "The server does not answer, so that did not go through. Start “ruletide review” again.";
const [STALE, OTHER_FOLDER, UNAVAILABLE] = [412, 421, 503];

export const servedFolder = document.querySelector("meta[name=ruletide-folder]")?.content;
// Unlike a cookie, local storage belongs to this port alone.
const TOKEN_KEY = `ruletide token ${servedFolder}`;
let token = new URLSearchParams(location.search).get("token");
let run;

class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
    this.isStale = status === STALE;
    this.mayPass = [OTHER_FOLDER, UNAVAILABLE].includes(status);
  }
}

/** With a body, the request is a POST. */
export async function ask(name, query = [], body = undefined) {
  const headers = {
    Authorization: `token ${encodeURIComponent(token ?? localStorage.getItem(TOKEN_KEY))}`,
    "Content-Type": "application/json",
    "Ruletide-Folder": servedFolder,
    ...(run && { "Ruletide-Run": run }),
  };
  const options = { headers, method: body ? "POST" : "GET", body: JSON.stringify(body) };
  const response = await fetch(`api/${name}?${new URLSearchParams(query)}`, options).catch(() => {
    throw new Refusal(NO_ANSWER, UNAVAILABLE);
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: "Another program now answers at this address." }));
  throw new Refusal(error, response.status);
}

export const askTable = async (...request) => Table.unpack(await (await ask(...request)).arrayBuffer());

export function scopeQuery({ period, group = {}, estimator, item, depth }) {
  const groups = Object.entries(group).map(([column, value]) => [`group.${column}`, value]);
  return [...Object.entries({ period, estimator, item, depth }), ...groups].filter(([, value]) => value != null);
}

/** Once the token has proved right, the browser keeps it, and the address can be bookmarked or shown without it. */
function keepToken() {
  try {
    localStorage.setItem(TOKEN_KEY, token);
    history.replaceState(history.state, "", location.pathname + location.hash);
    token = null;
  } catch {
    // Storage is switched off, so the token stays in the address.
  }
}

export const server = {
  async json(name) {
    const answer = await (await ask(name)).json();
    if (name === "outline") run = answer.run;
    if (token) keepToken();
    return answer;
  },
  text: async (name) => (await ask(name)).text(),
  table: (name, scope) => askTable(`tables/${name}`, scopeQuery(scope)),

  async histories(rules, scope, by) {
    const asked = rules.map((rule) => Object.fromEntries([...SIDES, ...by].map((name) => [name, rule[name]])));
    return (await askTable("histories", scopeQuery(scope), asked)).rows();
  },
};
