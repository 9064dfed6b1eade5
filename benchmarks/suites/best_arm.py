"""P(best) by quadrature, beside SciPy's adaptive quadrature and NumPy's Monte Carlo."""

import numpy as np
from scipy import integrate, special, stats

from benchmarks import harness
from sortes.online.arms_analysis import summary_reports
from sortes.posteriors.prob_best import prob_best
from sortes.posteriors.summaries import BetaPosteriors

DRAWS = 10_000


def by_scipy(posteriors):
    a, b = posteriors.alphas, posteriors.betas

    def integrand(x):
        log_below = np.log(np.maximum(special.betainc(a, b, x), 1e-300))
        return stats.beta.pdf(x, a, b) * np.exp(log_below.sum() - log_below)

    low, high = stats.beta.ppf([[1e-10], [1 - 1e-10]], a, b).max(axis=1)
    return integrate.quad_vec(integrand, low, high, epsabs=1e-7, norm="max")[0]


def by_drawing(posteriors):
    draws = np.random.default_rng(0).beta(
        posteriors.alphas, posteriors.betas, (DRAWS, len(posteriors))
    )
    return np.bincount(draws.argmax(axis=1), minlength=len(posteriors)) / DRAWS


def clicks(arms):
    rng = np.random.default_rng(arms)
    trials = rng.integers(1000, 5000, arms)
    return trials, BetaPosteriors.from_counts(trials, rng.binomial(trials, 0.02))


def one_experiment(arms):
    _, posteriors = clicks(arms)
    row, exact = [arms], by_scipy(posteriors)
    for method in (lambda b: prob_best(b)[0], by_drawing):
        row.append(1e3 * harness.best_time(lambda method=method: method(posteriors)))
        row.append(float(np.abs(method(posteriors) - exact).max()))
    return [*row, 1e3 * harness.best_time(lambda: by_scipy(posteriors), repeats=1)]


def many_experiments(count):
    trials, posteriors = clicks(5 * count)
    names, starts = list("ABCDE") * count, np.arange(0, 5 * count, 5)
    sums = trials, posteriors.means(), 0
    return count, harness.best_time(
        lambda: summary_reports(names, *sums, rewards="binary", starts=starts)
    )


def main(data):
    header = ["Arms", "Sortes, ms", "Error", f"{DRAWS:,} draws, ms", "Error", "SciPy, ms"]
    harness.show(header, map(one_experiment, [2, 10, 100, 1000]))
    harness.show(["Reports of 5 arms", "Seconds"], map(many_experiments, [5000, 50_000]))
