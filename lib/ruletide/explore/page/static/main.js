// Starts the page, and keeps it showing what the address names.

import { address, followAddress, frame, remember } from "page/address.js";
import { cursorKey, focusRow, resetCursor, restoreCursor, rowInView } from "page/cursor.js";
import { openResult, outline } from "page/data.js";
import { fill, h, heading } from "page/dom.js";
import { inWords } from "page/format.js";
import { onKey } from "page/keyboard.js";
import { layout, main } from "page/layout.js";
import { failure, messages, news } from "page/messages.js";
import { allRatings, canRate, forgetRatings } from "page/ratings.js";
import { chosenScope, unknownChoices } from "page/scope.js";
import { hideTip } from "page/terms.js";
import { act, screen } from "page/turns.js";
import { chosenPage } from "page/views/index.js";

const RETRY_MS = 1000;

let surround; // The navigation and the scope's controls, once the result is open.
let shown = {};
let isDrawDue = false;
let retry;

async function draw() {
  clearTimeout(retry);
  try {
    if (!surround) {
      await openResult();
      surround = layout();
    }
    await drawView();
  } catch (error) {
    if (error.isStale) return reopen(error.message);
    showTrouble(error);
  }
}

async function drawView() {
  const [page, now] = [chosenPage(), { frame: frame(), hash: location.hash, subject: subject() }];
  const scope = chosenScope(page.span);
  const hadFocus = document.activeElement.closest("[data-row]");
  surround.show(page, scope);
  const isNew = now.frame !== shown.frame;
  const [view] = await Promise.all([isNew ? page.view(scope) : shown.view, canRate() && allRatings()]);
  await view.refresh?.();

  hideTip();
  if (isNew) {
    const unknown = unknownChoices();
    const notice =
      unknown.length > 0 &&
      h("p.notice", `This result has no ${inWords(unknown, "disjunction")}, so another is shown.`);
    fill(main, notice, view.content);
    document.title = `${main.querySelector("h1").textContent} · ${outline.name} · ruletide`;
  }
  const hasMoved = now.hash !== shown.hash;
  if (hasMoved) resetCursor(history.state?.cursor);
  const row = restoreCursor();
  if (hasMoved) arrive(now.subject !== shown.subject, row);
  if (hadFocus && document.activeElement === document.body) focusRow(row);
  shown = { ...now, view };
}

/** What the view is about, whatever the period, group and estimator. */
const subject = () =>
  JSON.stringify([chosenPage().name, ...["item", "antecedent", "consequent"].map((name) => address().getAll(name))]);

/** A new page starts at its heading. One that the reader returns to is as they left it. */
function arrive(isOtherSubject, row) {
  const { scroll, left } = history.state ?? {};
  if (!isOtherSubject) return;
  scrollTo(0, scroll ?? 0);
  if (!shown.subject) return;
  const link = [...main.querySelectorAll("a[href]")].find((each) => each.getAttribute("href") === left);
  (link ?? main.querySelector("h1")).focus({ preventScroll: true });
  if (link && row?.contains(link)) row.scrollIntoView({ block: "nearest" });
}

/** No rows stay on show under choices that they do not answer. */
function showTrouble(error) {
  if (error.mayPass) retry = setTimeout(drawSoon, RETRY_MS);
  if (shown.trouble === error.message) return;
  shown = { trouble: error.message };
  const again = error.mayPass
    ? h("p.muted", "This page goes on by itself as soon as it can.")
    : h("a", { href: "#" }, "Go to the start");
  fill(
    main,
    heading("This cannot be shown"),
    h("p.notice", { role: "alert" }, error.message),
    (surround || error.mayPass) && again,
  );
}

async function reopen(message) {
  surround = undefined;
  shown = { ...shown, frame: undefined };
  forgetRatings();
  await draw();
  news.show(`${message} The page now shows the new run.`);
}

function drawSoon() {
  if (isDrawDue) return;
  isDrawDue = true;
  act(() => {
    isDrawDue = false;
    return draw();
  });
}

/** Ratings or a new run may have come while the tab was hidden. */
async function catchUp() {
  if (document.hidden || !surround || !canRate()) return;
  forgetRatings();
  await allRatings();
  await draw();
}

function unfoldForPrint() {
  const folded = [...document.querySelectorAll("details:not([open])")];
  for (const details of folded) details.open = true;
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
}

Object.assign(screen, { draw, reopen, setBusy: (isBusy) => (main.ariaBusy = isBusy) });
document.getElementById("plain").replaceWith(h("div.page", h("div.content", main)), messages);
followAddress(() => {
  failure.show();
  drawSoon();
});
document.addEventListener("keydown", onKey);
document.addEventListener("visibilitychange", () => act(catchUp));
document.addEventListener("click", ({ target }) => {
  const left = target.closest("a[href^='#']")?.getAttribute("href");
  if (left) remember({ scroll: scrollY, cursor: cursorKey(), left });
});
addEventListener("scroll", rowInView, { passive: true });
addEventListener("beforeprint", unfoldForPrint);
drawSoon();
