"""Values that are wrong for most arguments. Each is made anew, since a call may use one up."""

import itertools
import math

import numpy as np

_PLAIN = {
    "None": None,
    "True": True,
    "negative": -1,
    "zero": 0,
    "fraction": 1.5,
    "tiny": 1e-320,
    "nan": math.nan,
    "inf": math.inf,
    "1e300": 1e300,
    "1e18": 10**18,
    "5000 digits": 10**5000,
    "complex": 1j,
    "duration": np.timedelta64(2, "D"),
    "no text": "",
    "text": "x",
    "long text": "x" * 100_000,
    "NUL": "\0",
    "surrogate": "\ud800",
    "folder": ".",
    "bytes": b"x",
    "object": object(),
    "function": len,
    "empty": [],
    "nested empty": [[]],
    "Nones": [None, None],
    "NaNs": [math.nan, math.nan],
    "texts": ["x", "y"],
    "ragged": [[1, 2], [3]],
    "set": {1, 2},
    "empty mapping": {},
    "mapping": {"x": None},
    "0-d": np.array(3),
    "0-d text": np.array("x"),
    "vector": np.ones(2),
    "cube": np.zeros((2, 2, 2)),
    "vast range": range(10**12),
    "vast array": np.broadcast_to(0.5, 10**12),
}
BAD = {name: (lambda value=value: value) for name, value in _PLAIN.items()}
BAD["endless"] = lambda: itertools.count(1)
