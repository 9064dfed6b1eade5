// How the page says things.

import { el } from "./dom.js";

export const count = (number) => Math.round(number).toLocaleString("en");
export const plural = (number, noun) => `${count(number)} ${noun}${Math.round(number) === 1 ? "" : "s"}`;

export function duration(seconds) {
  const units = [["day", 86400], ["hour", 3600], ["minute", 60]];
  const [unit, size] = units.find(([, size]) => seconds >= size) ?? ["second", 1];
  return plural(seconds / size, unit);
}

export const addressOf = (name) => `#${new URLSearchParams({ experiment: name })}`;

// What to do, in a few words. The report's own sentence goes under it.
export function headline({ state, advice, winner, ended, decisions, lacks_rewards, leader_is_paused }) {
  if (ended) return `Ended: everyone gets ${ended.arm}`;
  if (advice === "ship") return `Ship ${winner}${leader_is_paused ? ", which is paused" : ""}`;
  if (advice === "stop") return "Stop: there is little to gain";
  if (!decisions) return "Ready for its first visitor";
  if (state === "idle") return "No verdict, and no visitors";
  if (lacks_rewards) return "Waiting for rewards";
  return leader_is_paused ? "The leading arm is paused" : "Keep going";
}

export function stateBadge({ state, seconds_since }) {
  const text = {
    new: "Not started",
    running: "Running",
    idle: `Idle for ${duration(seconds_since?.decision)}`,
    ended: "Ended",
    damaged: "Cannot be read",
  };
  return el(`span.badge.${state}`, text[state]);
}

export const liftFigure = ({ arm, control, value, interval, may_be_luck }) =>
  el("div.lift",
    el("strong", value),
    el("span", "lift of ", el("b", arm), " over ", el("b", control)),
    el("small", `95% interval: ${interval}`),
    may_be_luck && el("small", "The difference may still be luck."));

// Each term's title and meaning. The table's headings show them too, when pointed at.
export function terms({ settings, minimize }) {
  const mean = settings.rewards === "binary"
    ? ["Rate", "The share of an arm's visitors who convert."]
    : ["Average", "The reward for each visitor, counting those with none as zero."];
  if (minimize) mean[1] += " Here, lower is better.";
  return {
    arm: ["Arm", "One of the variants being compared. The control is the one that the others are measured against."],
    trials: ["Visitors", "Those whose result counts so far. A recent visitor may still be waiting for one."],
    mean,
    lift: ["Lift", "How far an arm is above or below the control. +10% means 110 for every 100 of the control's."],
    interval: ["95% interval", "The range in which the true value very likely lies. While a lift's range includes zero, it may be luck."],
    best: ["Chance to be best", "How likely it is that no other arm is better. A high chance is not yet a verdict: that takes stronger evidence."],
    split: ["Traffic now", "The share of new visitors that the arm gets at this moment."],
    verdict: ["Verdict", "You may look as often as you like. An arm that is no better than the rest wins at most 1 experiment in 20."],
  };
}
