"""Level 3: which way an object faces."""

from typing import Literal

import numpy as np
from pydantic import Field

from s_agent_ros.geometry.arrays import point_text
from s_agent_ros.geometry.observer import Observer
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.tools import confidence
from s_agent_ros.tools.relations.boxes import AWAY_DEG, FACING_DEG, turn_to_face_deg
from s_agent_ros.tools.relations.orientation import Facing, facing_of, front_of, unknown_facing
from s_agent_ros.tools.relations.sectors import Sector, sector_of
from s_agent_ros.tools.result import Result
from s_agent_ros.tools.tool import PlacedId, Tool
from s_agent_ros.tools.workspace import OBSERVER, Workspace

Test = Literal["toward", "away", "which", "each_other", "same_way"]

# Every facing direction is given this uncertainty.
_VAGUENESS_DEG = 10.0
# Two objects face the same way if their headings differ by less than this.
_SAME_WAY_DEG = 35.0


class VisOrient(Tool, use_attribute_docstrings=False):
    """Which way an object faces, or whether it faces another. "unknown" if it has no front."""

    name = "vis_orient"
    level = 3

    object_id: PlacedId
    target: PlacedId | None = None
    test: Test = Field(
        default="toward",
        description="With a target. `which` answers toward or away; the rest answer yes or no.",
    )
    choices: tuple[Sector, ...] = ()

    def run(self, workspace: Workspace) -> Result:
        item = workspace.one(self.object_id)
        facing = facing_of(item, workspace)
        if facing:
            if self.target and self.test in ("each_other", "same_way"):
                return self._compare_facings(item, facing, workspace.one(self.target), workspace)
            if self.target:
                return self._facing_target(item, facing, workspace.one(self.target))
            return self._heading(item, facing, workspace)
        if self.target or front_of(item, workspace):
            raise unknown_facing(item)
        return Result(
            f"Unknown: {item.object_id} shows no front, in its shape or its surroundings.",
            value="unknown",
            confidence="medium",
            objects=(item,),
        )

    def _heading(self, item: SceneObject, facing: Facing, workspace: Workspace) -> Result:
        along = f"{item.object_id} faces along {point_text(facing.direction)}"
        level = confidence.lowest(facing.confidence, confidence.of_shapes([item]))
        if workspace.standpoint is None or item.object_id == OBSERVER:
            return Result(
                f"{along} in the frame '{workspace.scene.frame}'.",
                value=np.round(facing.direction, 3).tolist(),
                uncertainty=_VAGUENESS_DEG,
                confidence=level,
                objects=(item,),
                assumptions=(facing.basis,),
            )
        observer = workspace.standpoint.observer
        azimuth_deg = observer.azimuth_deg(observer.stand_at + facing.direction)
        sector, margin_deg = sector_of(azimuth_deg, self.choices)
        return Result(
            f"{along}, which is toward the observer's {sector}.",
            details={"azimuth_deg": round(azimuth_deg, 1)},
            value=sector in self.choices if len(self.choices) == 1 else sector,
            uncertainty=_VAGUENESS_DEG,
            confidence=confidence.lowest(level, confidence.of_margin(margin_deg, _VAGUENESS_DEG)),
            objects=(item,),
            observer=observer,
            assumptions=(facing.basis,),
        )

    def _compare_facings(
        self, item: SceneObject, facing: Facing, other: SceneObject, workspace: Workspace
    ) -> Result:
        """Test whether the two objects face the same way, or face each other."""
        other_facing = facing_of(other, workspace)
        if other_facing is None:
            raise unknown_facing(other)
        frame = Observer.heading(item.box.center, facing.direction)
        if self.test == "same_way":
            angle_deg = abs(frame.azimuth_deg(item.box.center + other_facing.direction))
            margin_deg = _SAME_WAY_DEG - angle_deg
            finding = f"their headings differ by {angle_deg:.0f}°"
        else:
            angle_deg = max(
                turn_to_face_deg(item, facing.direction, other),
                turn_to_face_deg(other, other_facing.direction, item),
            )
            margin_deg = FACING_DEG - angle_deg
            finding = f"one is turned {angle_deg:.0f}° from the other"
        return Result(
            f"{'Yes' if margin_deg > 0 else 'No'}: of {item.object_id} and {other.object_id}, "
            f"{finding}.",
            value=margin_deg > 0,
            uncertainty=_VAGUENESS_DEG,
            confidence=confidence.lowest(
                facing.confidence,
                other_facing.confidence,
                confidence.of_shapes([item, other]),
                confidence.of_margin(abs(margin_deg), _VAGUENESS_DEG),
            ),
            objects=(item, other),
            observer=frame,
            assumptions=(facing.basis, other_facing.basis),
        )

    def _facing_target(self, item: SceneObject, facing: Facing, target: SceneObject) -> Result:
        """Test whether the object faces toward the target or away from it."""
        turn_deg = turn_to_face_deg(item, facing.direction, target)
        way = "toward" if turn_deg < 90 else "away from"
        value: bool | str = way.split()[0]
        margin_deg, opening = abs(turn_deg - 90), ""
        if self.test != "which":
            margin_deg = FACING_DEG - turn_deg if self.test == "toward" else turn_deg - AWAY_DEG
            value = margin_deg > 0
            opening = "Yes: " if value else "No: "
            way = "sideways to" if FACING_DEG <= turn_deg <= AWAY_DEG else way
        return Result(
            f"{opening}{item.object_id} faces {way} {target.object_id}, which is {turn_deg:.0f}° "
            "off its front.",
            details={"turn_deg": round(turn_deg, 1)},
            value=value,
            uncertainty=_VAGUENESS_DEG,
            confidence=confidence.lowest(
                facing.confidence,
                confidence.of_shapes([item, target]),
                confidence.of_margin(abs(margin_deg), _VAGUENESS_DEG),
            ),
            objects=(item, target),
            observer=Observer.heading(item.box.center, facing.direction),
            assumptions=(facing.basis,),
        )
