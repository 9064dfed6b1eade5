"""Elementary functions on lanes, to within a few units in the last place of a float64."""

import math

from sortes.core.jit import compiled
from sortes.numerics.simd.vector import (
    Vec,
    multiply_add,
    reinterpret,
    swap,
    where,
)

_ONE_BITS = 0x3FF0000000000000
_ROOT_HALF_BITS = 0x3FE6A09E667F3BCD
_MANTISSA = (1 << 52) - 1
_TWO_52_BITS = 0x4330000000000000
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10

# Taylor coefficients, highest power first.
_ATANH = tuple(2 / (2 * k + 1) for k in reversed(range(10)))
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in reversed(range(8)))
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in reversed(range(8)))
_EXP = tuple(1 / math.factorial(k) for k in reversed(range(14)))


@compiled
def log(x: Vec) -> Vec:
    """For positive, normal x: split off the power of two, and use ln m = 2 atanh((m-1)/(m+1))."""
    shifted = reinterpret(x) + (_ONE_BITS - _ROOT_HALF_BITS)
    exponent = reinterpret((shifted >> 52) | _TWO_52_BITS) - (2.0**52 + 1023)
    mantissa = reinterpret((shifted & _MANTISSA) + _ROOT_HALF_BITS)
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    return multiply_add(exponent, math.log(2.0), ratio * _polynomial(ratio * ratio, _ATANH))


@compiled
def exp(x: Vec) -> Vec:
    """Gives 0 below -708, and stops growing at 709."""
    clipped = where(x < -708.0, -708.0, where(x > 709.0, 709.0, x))
    # Adding 2**52 rounds to a whole number, which lands in the low bits.
    rounded = clipped * (1 / math.log(2.0)) + (2.0**52 + 1023)
    power = rounded - (2.0**52 + 1023)
    rest = clipped - power * _LN2_HIGH - power * _LN2_LOW
    result = _polynomial(rest, _EXP) * reinterpret(reinterpret(rounded) << 52)
    return where(x < -708.0, 0.0, result)


@compiled
def on_circle(turn: Vec) -> tuple[Vec, Vec]:
    """The cosine and sine of 2π(turn - 1/2), for turn in [0, 1]: a quarter angle, doubled twice."""
    angle = multiply_add(turn, math.pi / 2, -math.pi / 4)
    sine = angle * _polynomial(angle * angle, _SINE)
    cosine = _polynomial(angle * angle, _COSINE)
    cosine, sine = multiply_add(-2.0 * sine, sine, 1.0), 2.0 * sine * cosine
    return multiply_add(-2.0 * sine, sine, 1.0), 2.0 * sine * cosine


@compiled
def to_uniform(words: Vec) -> Vec:
    """The top 52 bits of each word, as a number strictly between 0 and 1."""
    return reinterpret((words >> 12) | _ONE_BITS) - (1 - 2.0**-53)


@compiled
def maximum(a: Vec, b: Vec) -> Vec:
    return where(a > b, a, b)


@compiled
def largest(x: Vec) -> Vec:
    """The largest lane, in every lane."""
    x = maximum(x, swap(x, 4))
    x = maximum(x, swap(x, 2))
    return maximum(x, swap(x, 1))


@compiled
def total(x: Vec) -> Vec:
    """The sum of the lanes, in every lane."""
    x = x + swap(x, 4)
    x = x + swap(x, 2)
    return x + swap(x, 1)


@compiled
def _polynomial(x: Vec, coefficients: tuple[float, ...]) -> Vec:
    """Horner's rule in x², on pairs of coefficients, which halves the chain of waiting."""
    square = x * x
    value = multiply_add(x, coefficients[0], coefficients[1])
    for k in range(2, len(coefficients), 2):
        value = multiply_add(value, square, multiply_add(x, coefficients[k], coefficients[k + 1]))
    return value
