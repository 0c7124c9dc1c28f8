"""The mistakes that were planted in the demo's code. They are all that the scripted model can find or fix."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Flaw:
    path: str
    wrong: str  # one whole line
    right: str
    why: str


ROUNDED_VOLUME = Flaw(
    "src/volume.py",
    "    return width * height * depth // 1000",
    "    return width * height * depth / 1000",
    "`//` rounds down, so a widget of 5 by 5 by 5 cm holds 0 litres and not 0.125.",
)
EMPTY_TEST = Flaw(
    "tests/test_volume.py",
    "    litres(10, 10, 10) == 1",
    "    assert litres(10, 10, 10) == 1",
    "Without `assert` this comparison is thrown away, so the test cannot fail.",
)
SHORT_DISCOUNT = Flaw(
    "src/price.py",
    "    if count > 10:",
    "    if count >= 10:",
    "The docstring promises the discount from 10 widgets on, but an order of exactly 10 pays the full price.",
)
SHORT_INCH = Flaw(
    "src/units.py",
    "    return centimetres / 2.45",
    "    return centimetres / 2.54",
    "An inch is 2.54 cm, and two digits are swapped here, so every result is about 4% too large.",
)
IN_PULL_REQUESTS = (ROUNDED_VOLUME, EMPTY_TEST, SHORT_DISCOUNT)
