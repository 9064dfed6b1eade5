// The list of experiments, and the form for a new one.

import { $, copyable, el, fill, wireDialog } from "./dom.js";
import { curl, request } from "./requests.js";
import { addressOf, headline, liftFigure, plural, stateBadge } from "./words.js";

const ORDER = ["damaged", "running", "new", "idle", "ended"];

export function listView() {
  $("#new").onclick = () => $("#create").showModal();
  wireDialog($("#create"), create);
  return { path: "status", show };
}

async function create({ name, arms, measure, goal, window }) {
  await request("POST", "experiments", {
    name: name.trim(),
    arms: arms.split(/[,、，]/).map((arm) => arm.trim()).filter(Boolean),
    rewards: measure === "rate" ? "binary" : "real",
    minimize: measure === "cost",
    goal,
    window,
  });
  location.hash = addressOf(name.trim());
}

function show({ experiments, needs_token }) {
  experiments.sort((a, b) => ORDER.indexOf(a.state) - ORDER.indexOf(b.state));
  fill($("#list"), experiments.length ? experiments.map(entry) : firstStep(needs_token));
}

function entry(experiment) {
  const { name, state, advice, verdict, lift, decisions, lacks_rewards } = experiment;
  const title = el("div.title", el("h2", name), stateBadge(experiment),
    lacks_rewards && el("span.badge.idle", "No rewards arriving"));
  if (state === "damaged") {
    return el("div.card", title, el("p.soft", "The server's log says why. The others are not affected."));
  }
  return el(`a.card.summary.${state === "ended" ? state : advice}`, { href: addressOf(name) },
    el("div", title,
      el("p", el("b", `${headline(experiment)}`), decisions > 0 && ` · ${plural(decisions, "visitor")}`),
      decisions > 0 && el("p.soft", verdict)),
    lift && liftFigure(lift));
}

const firstStep = (needsToken) =>
  el("section.card",
    el("h2", "No experiments yet"),
    el("p", "An experiment compares variants, sends more visitors to the better ones, and tells you ",
      "when there is a winner. Start one with “New experiment”, or with this request:"),
    copyable(curl("POST", "experiments", { name: "banner", arms: ["A", "B"] }, needsToken && "SORTES_TOKEN")));
