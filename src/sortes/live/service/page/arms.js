// The table of arms, best first. The server has spelled out its figures.

import { $, el, fill } from "./dom.js";
import { count, terms } from "./words.js";

const COLOURS = ["#2f7ed8", "#e0701a", "#11a07a", "#c95fa4", "#8a63d2", "#b8920a", "#1aa7c4", "#d4484f"];
const ROWS_AT_FIRST = 10;

// By the arm's index in the experiment, which it keeps for good.
export const colourOf = (index) => COLOURS[index] ?? `hsl(${(index * 137.508) % 360} 55% 48%)`;

export function armsTable({ report, ranked, ended }, showAll) {
  const arms = ranked.map((entry) => ({ ...report.arms.find(({ arm }) => arm === entry.arm), ...entry }));
  const shown = arms.filter(({ arm }, i) => showAll || i < ROWS_AT_FIRST || arm === report.control);
  const words = terms(report);
  const heading = (key) => el(`th.${key}`, { title: words[key][1], scope: "col" }, words[key][0]);
  const cell = (key, figure, detail) =>
    el(`td.${key}`, { "data-label": words[key][0] }, el("b", figure), detail && el("small", detail));
  const reach = liftReach(shown, report.control);

  fill($("thead"), el("tr", ["arm", "trials", "mean", "lift", "interval", "best", "split"].map(heading), el("td")));
  fill($("tbody"), shown.map((row) => {
    const { arm, index, text } = row;
    const [isControl, paused] = [arm === report.control, report.paused.includes(arm)];
    const toggle = { id: `toggle-${index}`, "data-arm": arm, "data-to": paused ? "active" : "paused" };
    const verb = paused ? "Resume" : "Pause";
    return el("tr", { "--colour": colourOf(index) },
      el("th.arm", { scope: "row" }, el("span.name", arm), badges(row, report, ended)),
      cell("trials", count(row.trials), row.successes !== null && `${count(row.successes)} converted`),
      row.trials ? cell("mean", text.mean, row.mean !== null && text.interval) : cell("mean", "–"),
      cell("lift", isControl || row.lift === null ? "–" : text.lift, row.trials > 0 && row.lift_low !== null && text.lift_interval),
      el("td.interval", liftBar(row, isControl, reach)),
      cell("best", text.p_best),
      cell("split", text.split),
      el("td.action", !ended && el("button.quiet", { ...toggle, "aria-label": `${verb} ${arm}` }, verb)));
  }));
  $("#more").hidden = !showAll && shown.length === arms.length;
  $("#more").textContent = showAll ? "Show only the leading arms" : `Show all ${arms.length} arms`;
}

function badges({ arm, barely_tried }, report, ended) {
  const hasFigures = report.rewarded > 0 && report.arms.length > 1;
  const badge = (holds, text, kind = "plain") => holds && el(`span.badge.${kind}`, text);
  return [
    badge(arm === report.winner, "Winner", "running"),
    badge(hasFigures && !barely_tried && report.winner === null && arm === report.leader, "Leading", "new"),
    badge(arm === ended?.arm, "Served", "new"),
    badge(arm === report.control, "Control"),
    badge(report.paused.includes(arm), "Paused", "idle"),
    badge(hasFigures && barely_tried, "Barely tried"),
    badge(!ended && Object.hasOwn(report.settings.shares, arm), "Fixed share"),
  ];
}

// The lift at either edge of the bars. A very wide interval is cut off there.
function liftReach(rows, control) {
  const compared = rows.filter((row) => row.arm !== control && !row.barely_tried);
  const ends = compared.flatMap((row) => [row.lift_low, row.lift, row.lift_high]);
  const limit = Math.max(1, ...compared.map((row) => 1.5 * Math.abs(row.lift)));
  return 1.1 * Math.min(Math.max(1e-6, ...ends.map(Math.abs)), limit);
}

function liftBar({ lift, lift_low, lift_high }, isControl, reach) {
  if (isControl || lift === null) return el("div.bar");
  const at = (value) => `${50 + 50 * Math.max(-1, Math.min(1, value / reach))}%`;
  const ends = { "--low": at(lift_low ?? -Infinity), "--high": at(lift_high ?? Infinity), "--at": at(lift) };
  return el("div.bar", { ...ends, title: "The lift and its interval. The line is the control." }, el("i"), el("b"));
}
