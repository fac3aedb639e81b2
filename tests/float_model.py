"""HVX's floating-point formats in exact arithmetic, for the expected values of test_hvx_float.py.

A lane is an integer. From V79 on a qfloat's extension bits lie above its own."""
import math
from fractions import Fraction
from typing import NamedTuple

TWO = Fraction(2)


class Format(NamedTuple):
    bits: int
    fraction: int
    bias: int

    @property
    def top(self) -> int:
        return (1 << self.bits - 1 - self.fraction) - 1

    @property
    def sign(self) -> int:
        return 1 << self.bits - 1


FORMATS = {"sf": Format(32, 23, 127), "hf": Format(16, 10, 15), "bf": Format(16, 7, 127), "f8": Format(8, 3, 8)}
FORMATS |= {"qf32": FORMATS["sf"], "qf16": FORMATS["hf"]}


class Operand(NamedTuple):
    """Worth (-1)^flipped * significand * 2^(exponent - fraction)."""
    flipped: int
    significand: int
    exponent: int
    fraction: int
    special: str = ""  # "inf" or "nan"
    above: bool = False

    @property
    def value(self) -> Fraction:
        return (1 - 2 * self.flipped) * self.significand * TWO ** (self.exponent - self.fraction)

    @property
    def negative(self) -> int:
        return self.flipped ^ (self.significand < 0)


def read(kind: str, lane: int, extended: bool) -> Operand:
    form = FORMATS[kind]
    if not kind.startswith("q"):
        field, rest = divmod(lane % form.sign, 2 ** form.fraction)
        special = "" if field < form.top or kind == "f8" else "nan" if rest else "inf"
        return Operand(lane // form.sign, rest + (2 ** form.fraction if field else 0), max(field, 1) - form.bias,
                       form.fraction, "nan" if kind == "f8" and lane == form.sign else special)
    extension, lane = divmod(lane, 2 * form.sign)
    mantissa, field = divmod(lane - 2 * (lane & form.sign), form.top + 1)
    if not extended:
        return Operand(0, 2 * mantissa + 1, field - form.bias, form.fraction)
    low, up, inside, q = map(int, f"{extension:04b}" if kind == "qf32" else f"{extension:02b}1{extension & 1}")
    significand = (2 * mantissa + low) ^ -up
    exponent = field - form.bias + (0 if inside else 256 if field < 128 else -256)
    specials = {2 * 2 ** form.fraction - 1: "inf", -2 * 2 ** form.fraction: "nan"} if exponent in (
        [256] if kind == "qf32" else [16]) else {}
    return Operand(up, significand, exponent, form.fraction, specials.get(significand, ""), up != q)


def real(kind: str, lane: int) -> float:
    operand = read(kind, lane, False)
    return math.copysign(float(operand.special or operand.value), -operand.flipped or 1)


def ieee_magnitude(form: Format, value: Fraction) -> int:
    """Rounded to nearest, with no limit on the exponent."""
    if not value:
        return 0
    exponent = abs(value.numerator).bit_length() - value.denominator.bit_length()
    exponent = max(exponent - (abs(value) < TWO ** exponent), 1 - form.bias)
    return ((exponent + form.bias - 1) << form.fraction) + round(abs(value) / TWO ** (exponent - form.fraction))


def ieee_sum(kind: str, *terms: float) -> int:
    """Rounded once. The host's own sum tells only of NaNs, infinities and the sign of zero."""
    form, rough = FORMATS[kind], sum(terms[1:], terms[0])
    if math.isnan(rough):
        return form.sign - (kind != "f8")
    exact = sum(map(Fraction, [math.copysign(2.0 ** 200, rough)] if math.isinf(rough) else terms), Fraction())
    magnitude = ieee_magnitude(form, exact)
    sign = form.sign * (exact < 0 if exact else not rough and math.copysign(1, rough) < 0)
    if kind == "f8":
        return form.sign if magnitude >= form.sign else magnitude and sign + magnitude
    return sign + min(magnitude, form.top << form.fraction)


def to_ieee(kind: str, u: Operand, extended: bool) -> int:
    form = FORMATS[kind]
    limit = form.top << form.fraction if extended and u.special != "nan" else form.sign - 1
    nudged = u.value + (1 - 2 * u.flipped) * u.above * TWO ** (u.exponent - 100)
    magnitude = limit if u.special else min(ieee_magnitude(form, nudged if u.value else u.value), limit)
    return form.sign * u.negative + magnitude


def is_wide(x: Fraction, bits: int) -> bool:
    return not -TWO ** bits <= x < TWO ** bits


def round_early(form: Format, exact: Fraction, exponent: int, flipped: int) -> int:
    x, field = (1 - 2 * flipped) * exact / TWO ** (exponent - form.fraction), exponent + form.bias
    wide = is_wide(x, form.fraction + 1)
    if x == 0 or field < -1:
        mantissa, field = -int(x < 0), 0
    elif field + wide > form.top:
        mantissa, field = (2 ** form.fraction - 1) ^ -(x < 0), form.top
    elif wide or field == -1:
        mantissa, field = 2 * (x / 2 // 4) + (x / 2 % 4 > 2), field + 1
    elif 1.5 < x % 4 <= 2.5 and field < form.top:
        mantissa, field = x // 4, field + 1
    else:
        mantissa = 2 * (x // 4) + (x % 4 > 2)
    return ((mantissa ^ -flipped) * (form.top + 1) + field) % (2 * form.sign)


def store_extended(form: Format, whole: int, up: int, q: int, exponent: int, flipped: int) -> int:
    whole, up, q = whole ^ -flipped, up ^ flipped, q ^ flipped
    extension = (whole & 1) * 2 + up
    if form.bits == 32:
        extension = extension * 4 + 2 * (-127 <= exponent <= 128) + q
    lane = (whole >> 1) * (form.top + 1) + (exponent + form.bias) % (form.top + 1)
    return lane % (2 * form.sign) + (extension << form.bits)


def greatest_exponent(form: Format) -> int:
    return 256 if form.bits == 32 else 16


def special_result(form: Format, is_nan: bool, negative: int) -> int:
    return store_extended(form, 2 * 2 ** form.fraction - 1, is_nan, is_nan, greatest_exponent(form), negative)


def round_extended(form: Format, exact: Fraction, exponent: int, flipped: int) -> int:
    x, greatest = (1 - 2 * flipped) * exact / TWO ** (exponent - form.fraction), greatest_exponent(form)
    if is_wide(x, form.fraction + 1):
        x, exponent = x / 2, exponent + 1
    if exponent + is_wide(x, form.fraction) > greatest:
        return store_extended(form, 2 * 2 ** form.fraction - 1, 0, 1, greatest, flipped ^ (x < 0))
    if exponent < 1 - greatest:
        return store_extended(form, 0, 0, 1, 1 - greatest, flipped ^ (x < 0))
    up = round(x) - math.floor(x)
    return store_extended(form, math.floor(x), up, up ^ (x % 1 != 0), exponent, flipped)


def add(kind: str, u: Operand, v: Operand, extended: bool) -> int:
    form = FORMATS[kind]
    other, big = sorted([u, v], key=lambda operand: operand.exponent)
    if not extended:
        exponent = max(other.exponent, big.exponent + big.significand.bit_length() - 1 - form.fraction)
        return round_early(form, u.value + v.value, exponent, u.flipped & v.flipped)
    for special in ("nan", "inf"):
        if signs := {operand.negative for operand in (u, v) if operand.special == special}:
            return special_result(form, special == "nan" or len(signs) == 2, min(signs))
    bits = max(big.significand, ~big.significand).bit_length() - (u.negative != v.negative)
    exponent = max(other.exponent, big.exponent + bits - 1 - form.fraction) if big.significand else other.exponent
    return round_extended(form, u.value + v.value, exponent, u.flipped & v.flipped)


def multiply(kind: str, u: Operand, v: Operand, extended: bool) -> int:
    form, exact, exponent = FORMATS[kind], u.value * v.value, u.exponent + v.exponent
    if not extended:
        return round_early(form, exact, exponent, u.flipped ^ v.flipped)
    if u.special or v.special:
        return special_result(form, "nan" in (u.special, v.special) or not exact, u.negative ^ v.negative)
    return round_extended(form, exact, exponent if exact else 1 - greatest_exponent(form),
                          u.flipped ^ v.flipped ^ (u.significand < 0 or v.significand < 0))
