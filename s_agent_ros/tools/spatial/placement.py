"""Level 3: free room on the tops of things, and where a thing can be put."""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from s_agent_ros.geometry.arrays import point_text
from s_agent_ros.tools import confidence
from s_agent_ros.tools.result import Confidence, GapError, Result, ids_of, listed
from s_agent_ros.tools.robot import Length
from s_agent_ros.tools.space.tops import Top, top_of
from s_agent_ros.tools.tool import Phrase, PlacedIdOrName, Tool
from s_agent_ros.tools.wording.units import Unit, Units
from s_agent_ros.tools.workspace import Workspace

Report = Literal["area", "most", "empty", "fits", "where"]

_MAX_TOPS = 24
# A thing of a class, whose length alone is known, is taken to be this share of it wide.
_WIDTH_SHARE = 0.75
# A top is said to be empty, or to be too full, only if this share of its box's top was seen.
_MIN_SEEN_SHARE = 0.6
# Less than this on a top is noise in the depth, or the back of a chair at its edge.
_MAX_NOISE_SHARE = 0.06
_AREA_ERROR_SHARE = 0.15


class Placement(Tool, use_attribute_docstrings=False):
    """Free room on tops: its area, which has most, whether one is empty, and whether or where an
    `item` or a size can be put.
    """

    name = "placement"
    level = 3

    report: Report = "area"
    on: tuple[PlacedIdOrName, ...] = Field(min_length=1)
    item: Phrase | None = Field(default=None, description="A class or an id.")
    length_m: Length | None = None
    width_m: Length | None = None
    unit: Unit = "m"

    @property
    def needs_metres(self) -> bool:
        return True

    def run(self, workspace: Workspace) -> Result:
        objects = [item for item in workspace.placed(self.on) if item.object_id != self.item]
        if not objects or (len(objects) > 1 and self.report == "area"):
            raise GapError(f"That fits {len(objects)} tops.", "Name one by its id.")
        if len(objects) > _MAX_TOPS and self.report in ("most", "empty"):
            raise GapError(f"That fits over {_MAX_TOPS} tops.", "Name a room, or fewer of them.")
        objects.sort(key=lambda item: -item.label_agreement)
        tops = [top_of(item, workspace) for item in objects[:_MAX_TOPS]]
        match self.report:
            case "area" | "most":
                result = self._area(tops)
            case "empty":
                result = _empty(tops)
            case _:
                result = self._spot(tops, workspace)
        cited = result.chosen or tuple(objects[:1])
        note = "Free room is the top that was seen bare. Flat things, such as paper, do not show."
        if not workspace.has_images:
            note = "Only the listed objects take room."
        return replace(
            result,
            confidence=confidence.lowest("medium", result.confidence, confidence.of_objects(cited)),
            objects=(*cited, *result.objects),
            assumptions=(note, *result.assumptions),
        )

    def _area(self, tops: list[Top]) -> Result:
        lengths, areas = Units(self.unit), Units(self.unit, 2)
        best, *others = sorted(tops, key=lambda top: -top.area_m2(top.is_free))
        free_m2, (short_m, long_m) = best.area_m2(best.is_free), best.largest_rectangle_m()
        text = (
            f"{best.item.object_id} has {areas.text(free_m2)} free on top. The largest clear "
            f"stretch is {lengths.text(long_m)} by {lengths.text(short_m)}."
        )
        error_m2 = _AREA_ERROR_SHARE * free_m2 if best.item.source == "camera" else 0
        level: Confidence = "medium" if _seen_share(best) >= _MIN_SEEN_SHARE else "low"
        if self.report == "area":
            value, error = areas.value(free_m2), areas.value(error_m2)
            return Result(text, value=value, unit=areas.symbol, uncertainty=error, confidence=level)
        lead_m2 = free_m2 - max((top.area_m2(top.is_free) for top in others), default=0)
        return Result(
            f"Of {len(tops)}, {text}",
            details={top.item.object_id: areas.value(top.area_m2(top.is_free)) for top in tops},
            value=best.item.object_id,
            confidence=confidence.lowest(level, confidence.of_margin(lead_m2, error_m2)),
            chosen=(best.item,),
        )

    def _spot(self, tops: list[Top], workspace: Workspace) -> Result:
        least_m, most_m, note = self._sides_m(workspace)
        what = f"{most_m[0]:.2f} m by {most_m[1]:.2f} m"
        spots = [(top, spot) for top in tops if (spot := top.spot_for(most_m)) is not None]
        if spots:
            top, spot = spots[0]
            text = f"{top.item.object_id} has room for {what} at {point_text(spot)}."
            if len(spots) > 1:
                text += (
                    f" There is also room on {listed(ids_of(top.item for top, _ in spots[1:]), 4)}."
                )
            result = Result(text, chosen=(top.item,), assumptions=note)
            if self.report == "fits":
                return replace(result, conclusion=f"Yes: {text}", value=True)
            value, error_m = np.round(spot, 3).tolist(), round(top.item.uncertainty_m, 3)
            return replace(result, value=value, unit="m", uncertainty=error_m)

        names = listed(ids_of(top.item for top in tops), 4)
        short_m, long_m = max((top.largest_rectangle_m() for top in tops), key=np.prod)
        text = f"The largest clear stretch on {names} is {long_m:.2f} m by {short_m:.2f} m."
        if any(top.spot_for(least_m) is not None for top in tops):
            raise GapError(
                f"That depends on its size. {text}", "Give its size, as in '40 by 30 cm'."
            )
        may_be_larger = any(
            top.item.is_lower_bound_along(*top.item.box.axes_by_role[1:]) for top in tops
        )
        if self.report == "where" or may_be_larger or min(map(_seen_share, tops)) < _MIN_SEEN_SHARE:
            raise GapError(f"No room was seen for {what}. {text}", "Look at all of the top.")
        return Result(f"No: there is no room for {what}. {text}", value=False, assumptions=note)

    def _sides_m(
        self, workspace: Workspace
    ) -> tuple[tuple[float, float], tuple[float, float], tuple[str, ...]]:
        """Return the least and the greatest footprint that the thing may have, and a note."""
        if self.length_m or self.width_m:
            sides_m = self.length_m or self.width_m or 0, self.width_m or self.length_m or 0
            return sides_m, sides_m, ()
        names, words = workspace.names, self.item or ""
        item = names.by_id(words)
        if item:
            _, shorter, longer = item.box.extent[list(item.box.axes_by_role)].tolist()
            return (longer, shorter), (longer, shorter), (f"That is {item.object_id} as measured.",)
        kind = names.kind_of(words)
        sizes_m = names.usual_sizes_m(kind[1] if kind else names.class_of(words) or words)
        if not sizes_m:
            raise GapError(f"The size of '{words}' is not known.", "Give it, as in '40 by 30 cm'.")
        least_m, most_m = ((side_m, _WIDTH_SHARE * side_m) for side_m in sizes_m)
        return least_m, most_m, (f"That is the size of a large {words}.",)


def _seen_share(top: Top) -> float:
    return float(np.mean(top.is_free | top.is_taken))


def _empty(tops: list[Top]) -> Result:
    """Choose the tops that have nothing on them."""
    empty, sentences, levels = [], [], list[Confidence]()
    for top in tops:
        name = top.item.object_id
        if top.objects:
            sentences.append(f"{listed(ids_of(top.objects))} on {name}")
            levels.append(confidence.of_any(top.objects))
        elif top.is_taken.mean() > _MAX_NOISE_SHARE:
            sentences.append(f"something takes {top.area_m2(top.is_taken):.2f} m² of {name}")
            levels.append("low")
        elif _seen_share(top) < _MIN_SEEN_SHARE:
            seen = f"Only {_seen_share(top):.0%} of the top of {name} was seen."
            raise GapError(seen, "Look at it from above.")
        else:
            sentences.append(f"nothing was seen on {name}")
            empty.append(top.item)
    return Result(
        f"{'Yes' if empty else 'No'}: {listed(sentences, separator='; ')}.",
        value=bool(empty),
        confidence=confidence.lowest(*levels),
        objects=tuple(item for top in tops for item in top.objects),
        chosen=tuple(empty),
    )
