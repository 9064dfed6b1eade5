// One experiment: the verdict first, then what needs attention, the arms, and their history.

import { armsTable, colourOf } from "./arms.js";
import { lineChart } from "./chart.js";
import { $, copyable, el, fill, wireDialog } from "./dom.js";
import { curl, pathOf, request } from "./requests.js";
import { addressOf, count, duration, headline, liftFigure, plural, stateBadge, terms } from "./words.js";

// `update` fetches the status again at once.
export function experimentView(name, update) {
  const [path, refusal] = [pathOf(name), $("#refusal")];
  let status, showAll = false;

  function show(fresh = status) {
    status = fresh;
    [$("#loading").hidden, $("#details").hidden] = [true, false];
    fill($("#state"), stateBadge(status));
    showOthers(status);
    showVerdict(status);
    fill($("#notices"), notices(status, path));
    armsTable(status, showAll);
    showCharts(status);
    showSmallPrint(status, path);
  }

  function clear() {
    $("#details").hidden = $("#loading").hidden = true;
    fill($("#state"));
  }

  async function setStatus(button) {
    const { arm, to } = button.dataset;
    button.disabled = true;
    await request("PATCH", `${path}/arms/${encodeURIComponent(arm)}`, { status: to }).then(
      () => (refusal.textContent = ""),
      (error) => (refusal.textContent = error.message),
    );
    button.disabled = false;
    update();
  }

  function askToEnd() {
    fill($("#end select"), status.ranked.map(({ arm }) => el("option", { value: arm }, arm)));
    $("#end form").reset();
    $("#unproven").hidden = status.advice !== "continue";
    $("#end").showModal();
  }

  $("h1").textContent = name;
  $("#experiments").onchange = ({ target }) => (location.hash = addressOf(target.value));
  $("#more").onclick = () => {
    showAll = !showAll;
    show();
  };
  $("#details").onclick = ({ target }) => {
    if (target.dataset.to) setStatus(target);
    if (target.id === "ask-to-end") askToEnd();
  };
  wireDialog($("#end"), ({ winner }) => request("POST", `${path}/end`, { winner }).then(update));
  onresize = () => status && $("#charts") && status.name === $("h1").textContent && showCharts(status);
  return { path: `${path}/status`, show, clear };
}

function showOthers({ name, names }) {
  fill($("#experiments"), names.map((other) => el("option", { value: other }, other)));
  Object.assign($("#experiments"), { value: name, hidden: names.length < 2 });
}

function showVerdict(status) {
  const { advice, verdict, lift, ended, report, seconds_since } = status;
  const facts = [plural(status.decisions, "visitor"), `${count(report.rewarded)} with a reward`];
  if (!ended) facts.push(`latest visitor ${duration(seconds_since.decision)} ago`);
  const label = advice === "ship" ? `End and ship ${status.winner}` : "End experiment";
  $("#hero").className = `card summary ${ended ? "ended" : advice}`;
  fill($("#hero"),
    el("div",
      el("h2", { id: "headline" }, headline(status)),
      el("p", { id: "verdict" }, verdict),
      report.decisions > 0 && el("p.soft", facts.join(" · "))),
    lift && liftFigure(lift),
    !ended && report.decisions > 0
      && el(advice === "continue" ? "button" : "button.primary", { id: "ask-to-end" }, label));
}

function notices({ state, report, seconds_since, lacks_rewards, leader_is_paused, needs_token }, path) {
  const command = (to, body) => copyable(curl("POST", `${path}/${to}`, body, needs_token && "SORTES_TOKEN"));
  const notice = (kind, title, ...body) => el(`section.card.${kind}`, el("h2", title), ...body);
  const order = { unit: "user 7", value: report.settings.rewards === "real" ? 19.5 : 1, key: "order 1001" };
  return [
    state === "new" && notice("step", "Next step: ask which arm to show",
      el("p", "Have your site's back end send this for each visitor. The answer names an arm."),
      command("decisions", { unit: "user 7" })),
    state === "idle" && notice("warning", `No visitors for ${duration(seconds_since.decision)}`,
      el("p", "Your site has stopped asking for decisions, so nothing new is being learned.")),
    lacks_rewards && notice("warning",
      report.rewarded ? `No rewards for ${duration(seconds_since.reward)}` : "Decisions come, but no rewards yet",
      el("p", "Without rewards, no arm can win. Check that your site sends this when a visitor converts:"),
      command("rewards/add", order)),
    leader_is_paused && notice("warning", `${report.leader} leads, but it is paused`,
      el("p", "No visitor is shown it, and its figures are from before the pause.")),
  ];
}

function showCharts({ charts: { start, seconds, decisions, series }, ranked, report }) {
  $("#charts").hidden = decisions.filter(Boolean).length < 2;
  if ($("#charts").hidden) return;
  const lines = (points) => series.map((one) => ({
    name: one.arm,
    colour: colourOf(ranked.find(({ arm }) => arm === one.arm).index),
    points: points(one).map((y, i) => [start + (i + 0.5) * seconds, y]).filter(([, y]) => isFinite(y)),
  }));
  lineChart($("#traffic"), lines((one) => one.decisions.map((made, i) => made / decisions[i])), true);
  lineChart($("#reward"), lines(averagesSoFar), report.settings.rewards === "binary");
}

// The first few visitors are left out, since their average would stretch the axis.
function averagesSoFar({ decisions, reward }) {
  const enough = Math.min(decisions.reduce((a, b) => a + b) / 5, 500);
  let [made, total] = [0, 0];
  return decisions.map((more, i) => {
    [made, total] = [made + more, total + reward[i]];
    return made >= enough ? total / made : NaN;
  });
}

function showSmallPrint({ report }, path) {
  const { goal, window, floor } = report.settings;
  fill($("#notes"), report.notes.join(" "));
  fill($("#terms"), Object.values(terms(report)).map(([term, meaning]) => el("div", el("dt", term), el("dd", meaning))));
  fill($("#settings"),
    `Goal: ${goal === "decide" ? "reach a verdict soonest" : "earn the most while it runs"}. `,
    `A visitor with no result after ${duration(window)} counts as a zero. `,
    floor > 0 && `Each arm gets at least ${+(100 * floor).toPrecision(3)}% of the traffic. `,
    el("a", { id: "export", href: `${path}/export`, download: "" }, "Download the log as CSV"));
}
