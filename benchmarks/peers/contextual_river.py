"""Labelled tables that come with scikit-learn and river, and what river's LinUCB earns on them."""

import csv
import itertools
import json
import sys

import numpy as np
from river import bandit, datasets
from sklearn import datasets as bundled

MOST_ROWS = 3000


def from_sklearn(name, divisor=1):
    features, labels = getattr(bundled, f"load_{name}")(return_X_y=True)
    return named(features / divisor), labels.tolist()


def named(features):
    return [{f"x{j}": value for j, value in enumerate(row)} for row in features.tolist()]


def from_river(stream, label=lambda y: y):
    rows = list(itertools.islice(stream, MOST_ROWS))
    plain = str | int | float
    contexts = [{k: v for k, v in x.items() if isinstance(v, plain)} for x, _ in rows]
    return contexts, [label(y) for _, y in rows]


def in_thirds(contexts, values):
    return contexts, np.digitize(values, np.quantile(values, [1 / 3, 2 / 3])).tolist()


def tables(mushroom):
    yield "digits, pixels / 16", from_sklearn("digits", 16)
    for name in ("digits", "iris", "wine", "breast_cancer"):
        yield name.replace("_", " "), from_sklearn(name)
    yield "image segments", from_river(datasets.ImageSegments())
    yield "phishing", from_river(datasets.Phishing())
    yield "bananas", from_river(datasets.Bananas())
    if mushroom:
        with open(mushroom, newline="") as file:  # noqa: PTH123
            rows = list(csv.DictReader(file))
        yield "mushroom", (rows, [row.pop("edibility") for row in rows])
    # The default was not tuned on any of the rest.
    yield "shuttle *", from_river(datasets.Shuttle())
    yield "yeast *", from_river(datasets.Yeast(), lambda y: y["Class1"])
    yield "solar flare *", from_river(datasets.SolarFlare(), lambda y: y["c-class-flares"] > 0)
    yield "chick weights *", in_thirds(*from_river(datasets.ChickWeights()))
    yield "approval ratings *", in_thirds(*from_river(datasets.TrumpApproval()))
    yield "LED display *", from_river(datasets.synth.LED(0, 0.1, irrelevant_features=True))
    yield "waveform *", from_river(datasets.synth.Waveform(seed=0))
    yield "loan applicants *", from_river(datasets.synth.Agrawal(4, seed=0))


def one_hot(context):
    return dict((f"{k}={v}", 1) if isinstance(v, str) else (k, v) for k, v in context.items())


def mean_reward(contexts, labels, seed):
    policy, arms, total = bandit.LinUCBDisjoint(seed=seed), sorted(set(labels)), 0
    for row in np.random.default_rng(seed).permutation(len(labels)):
        context = one_hot(contexts[row])
        arm = policy.pull(arms, context=context)
        policy.update(arm, context, float(arm == labels[row]))
        total += arm == labels[row]
    return total / len(labels)


request, answer = json.load(sys.stdin), []
for name, (contexts, labels) in tables(request["mushroom"]):
    labels = [str(label) for label in labels]
    reward = mean_reward(contexts, labels, seed=0)
    answer.append({"name": name, "contexts": contexts, "labels": labels, "reward": reward})
print(json.dumps(answer))
