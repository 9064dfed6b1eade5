"""P(best) by quadrature, beside SciPy's adaptive quadrature and NumPy's Monte Carlo."""

import numpy as np
from scipy import integrate, special, stats

from benchmarks import harness
from sortes.online.arms_report import arms_reports
from sortes.posteriors.prob_best import chances
from sortes.posteriors.summaries import BetaPosteriors

DRAWS = 10_000


def by_scipy(beliefs):
    a, b = beliefs.alphas, beliefs.betas

    def integrand(x):
        log_below = np.log(np.maximum(special.betainc(a, b, x), 1e-300))
        return stats.beta.pdf(x, a, b) * np.exp(log_below.sum() - log_below)

    low, high = stats.beta.ppf([[1e-10], [1 - 1e-10]], a, b).max(axis=1)
    return integrate.quad_vec(integrand, low, high, epsabs=1e-7, norm="max")[0]


def by_drawing(beliefs):
    draws = np.random.default_rng(0).beta(beliefs.alphas, beliefs.betas, (DRAWS, len(beliefs)))
    return np.bincount(draws.argmax(axis=1), minlength=len(beliefs)) / DRAWS


def clicks(arms):
    rng = np.random.default_rng(arms)
    trials = rng.integers(1000, 5000, arms)
    return trials, BetaPosteriors.from_counts(trials, rng.binomial(trials, 0.02))


def one_experiment(arms):
    _, beliefs = clicks(arms)
    row, exact = [arms], by_scipy(beliefs)
    for method in (lambda b: chances(b)[0], by_drawing):
        row.append(1e3 * harness.best_time(lambda method=method: method(beliefs)))
        row.append(float(np.abs(method(beliefs) - exact).max()))
    return [*row, 1e3 * harness.best_time(lambda: by_scipy(beliefs), repeats=1)]


def many_experiments(count):
    trials, beliefs = clicks(5 * count)
    names, starts = list("ABCDE") * count, np.arange(0, 5 * count, 5)
    return count, harness.best_time(lambda: arms_reports(names, trials, beliefs, starts))


def main(data):
    header = ["Arms", "Sortes, ms", "Error", f"{DRAWS:,} draws, ms", "Error", "SciPy, ms"]
    harness.show(header, map(one_experiment, [2, 10, 100, 1000]))
    harness.show(["Reports of 5 arms", "Seconds"], map(many_experiments, [5000, 50_000]))
