"""Lengths, areas and volumes in the unit that was asked for."""

from typing import Literal, NamedTuple

Unit = Literal["m", "dm", "cm", "mm", "ft", "in", "yd"]

METRES_PER_UNIT: dict[Unit, float] = {
    "m": 1, "dm": 0.1, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254, "yd": 0.9144,
}  # fmt: skip
_DECIMALS: dict[Unit, int] = {"m": 2, "dm": 1, "cm": 0, "mm": 0, "ft": 1, "in": 1, "yd": 2}


class Units(NamedTuple):
    """A unit of length, or its square or cube."""

    unit: Unit
    power: int = 1

    @property
    def size(self) -> float:
        """The size of one unit in metres, square metres or cubic metres."""
        return METRES_PER_UNIT[self.unit] ** self.power

    @property
    def symbol(self) -> str:
        return self.unit + ["", "²", "³"][self.power - 1]

    def value(self, amount: float) -> float:
        return round(float(amount) / self.size, _DECIMALS[self.unit] + self.power)

    def text(self, amount: float) -> str:
        decimals = _DECIMALS[self.unit]
        if self.power > 1 and amount / self.size < 0.1:
            decimals += 1
        return f"{amount / self.size:.{decimals}f} {self.symbol}"
