// Shows the view that the address names, keeps it up to date, and says when it cannot.

import { $ } from "./dom.js";
import { experimentView } from "./experiment.js";
import { listView } from "./list.js";
import { request } from "./requests.js";
import { duration } from "./words.js";

const SECONDS_BETWEEN_UPDATES = 5;
const SECONDS_UNTIL_WARNING = 4;

let view; // Its `path` to fetch, and how to `show` the answer.
let asking; // The latest request, while it is unanswered. Older ones are ignored.
let failure, shownAt, timer;

function open() {
  const name = new URLSearchParams(location.hash.slice(1)).get("experiment");
  // A view starts empty, so that no figure of the one before can stay under a new name.
  $("main").replaceChildren($(name ? "#experiment-view" : "#list-view").content.cloneNode(true));
  document.title = `${name || "Experiments"} · Sortes`;
  view = name ? experimentView(name, update) : listView();
  failure = shownAt = undefined;
  update();
  warn();
}

async function update() {
  clearTimeout(timer);
  const asked = (asking = { since: Date.now() });
  const answer = await request("GET", view.path).catch((error) => error);
  if (asked !== asking) return;
  asking = undefined;
  timer = setTimeout(update, 1000 * SECONDS_BETWEEN_UPDATES);
  failure = answer instanceof Error ? answer : undefined;
  if (!failure) {
    view.show(answer);
    shownAt = Date.now();
  } else if (failure.status === 404) {
    view.clear?.();
    shownAt = undefined;
  }
  warn();
}

function warn() {
  const secondsSince = (time) => (Date.now() - time) / 1000;
  const hung = asking && secondsSince(asking.since) > SECONDS_UNTIL_WARNING;
  const cause = failure?.message ?? (hung ? "The server is not answering." : "");
  const age = shownAt ? ` These figures are ${duration(secondsSince(shownAt))} old.` : "";
  const text = cause && cause + age;
  if ($("#problem").textContent !== text) $("#problem").textContent = text;
  $("#problem").hidden = !cause;
  document.body.classList.toggle("stale", Boolean(cause));
}

addEventListener("hashchange", open);
setInterval(warn, 1000);
open();
