"""The size of the robot that routes and passages are measured for."""

from typing import Annotated

from pydantic import Field

from s_agent_ros.support.user_files import StrictModel

Length = Annotated[float, Field(gt=0, le=20)]


class Robot(StrictModel):
    """The settings under `robot`. A question or a call may give another size."""

    width_m: Length = Field(
        default=0.6, description="The diameter of the circle that holds the robot."
    )
    height_m: Length = Field(
        default=1.2, description="Whatever is lower than this is in the robot's way."
    )

    @property
    def radius_m(self) -> float:
        return self.width_m / 2

    def resized(self, width_m: float | None, height_m: float | None) -> "Robot":
        return Robot(width_m=width_m or self.width_m, height_m=height_m or self.height_m)
