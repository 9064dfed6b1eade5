"""Whether GrowthBook's sequential test finds each lift significant.

Takes [[baseline's sales, variation's sales, baseline's visitors, variation's visitors]].
"""

import json
import sys

from gbstats.frequentist.tests import SequentialTwoSidedTTest
from gbstats.models.statistics import SampleMeanStatistic

found = []
for a, b, n, m in json.load(sys.stdin):
    arms = (
        SampleMeanStatistic(n=n, sum=a, sum_squares=a),
        SampleMeanStatistic(n=m, sum=b, sum_squares=b),
    )
    low, high = SequentialTwoSidedTTest(*arms).compute_result().ci
    found.append(bool(low > 0 or high < 0))
print(json.dumps(found))
