"""Level 3: a thing's colour, from the pixels of its own masks."""

from collections import Counter

import cv2
import numpy as np
from pydantic import Field

from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.tools import confidence
from s_agent_ros.tools.result import GapError, Result, listed
from s_agent_ros.tools.tool import PlacedIdOrName, Tool
from s_agent_ros.tools.workspace import Workspace

# A pixel has no hue if its saturation is under this, or its brightest channel is under the next.
_MIN_SATURATION = 0.22
_MIN_CHROMA = 0.09
# These brightnesses, from 0 to 1, divide black from grey and grey from white.
_MAX_BLACK = 0.27
_MIN_WHITE = 0.7
# Each hue ends at this angle.
_HUES_DEG = {
    "red": 12,
    "orange": 44,
    "yellow": 68,
    "green": 168,
    "blue": 255,
    "purple": 300,
    "pink": 340,
}
_MAX_BROWN = 0.6
_MAX_PALE_SATURATION = 0.45
# A colour is named if it has this share of the pixels, and is sure with the next.
_MIN_SHARE = 0.2
_SURE_SHARE = 0.6
_MAX_THINGS = 20


class Color(Tool, use_attribute_docstrings=False):
    """The colour of things, from their own pixels."""

    name = "color"
    level = 3

    things: tuple[PlacedIdOrName, ...] = Field(min_length=1)

    def run(self, workspace: Workspace) -> Result:
        objects = workspace.placed(self.things)
        if not 0 < len(objects) <= _MAX_THINGS:
            raise GapError(f"That fits {len(objects)} objects.", "Name one by its id.")
        shares = {item: _color_shares(item, workspace) for item in objects}
        leaders = {item: own.most_common(1)[0] for item, own in shares.items()}
        names = [name for name, _ in Counter(name for name, _ in leaders.values()).most_common()]
        least_share = min(share for _, share in leaders.values())
        sentences = (f"{item.object_id} is {_words(own)}" for item, own in shares.items())
        return Result(
            f"{listed(sentences, separator='; ')}.",
            details={
                item.object_id: {name: round(share, 2) for name, share in own.most_common(3)}
                for item, own in shares.items()
            },
            value=names[0] if len(names) == 1 else names,
            confidence=confidence.lowest(
                "medium" if least_share >= _SURE_SHARE else "low", confidence.of_objects(objects)
            ),
            objects=objects,
            chosen=objects,
            assumptions=("That is how it looks in the images, whose light and exposure tint it.",),
        )


def color_names(pixels: Pixels) -> list[str]:
    """Name the colour of each of N x 3 RGB pixels."""
    hsv = cv2.cvtColor(pixels[None].astype(np.float32) / 255, cv2.COLOR_RGB2HSV)[0]
    hue_deg, saturation, brightness = hsv.T
    hues = np.array([*_HUES_DEG, "red"])[np.searchsorted(list(_HUES_DEG.values()), hue_deg)]
    is_plain = (saturation < _MIN_SATURATION) | (saturation * brightness < _MIN_CHROMA)
    is_warm, is_pale = np.isin(hues, ("orange", "yellow")), saturation < _MAX_PALE_SATURATION
    rules = {
        "black": is_plain & (brightness < _MAX_BLACK),
        "white": is_plain & (brightness > _MIN_WHITE),
        "grey": is_plain,
        "brown": ((hues == "orange") | ((hues == "red") & is_pale)) & (brightness < _MAX_BROWN),
        "beige": is_warm & is_pale,
        "pink": (hues == "red") & is_pale,
    }
    return np.select(list(rules.values()), list(rules), hues).tolist()


def _color_shares(item: SceneObject, workspace: Workspace) -> Counter[str]:
    """Return each colour's share of the object, with every view counting alike."""
    by_view = workspace.archive().pixels(item) if item.source == "camera" else {}
    views = [pixels for pixels in by_view.values() if len(pixels)]
    if not views:
        raise GapError(f"The map has no pixels of {item.object_id}.", "Show it to the camera.")
    shares: Counter[str] = Counter()
    for pixels in views:
        shares.update(
            {
                name: count / len(pixels) / len(views)
                for name, count in Counter(color_names(pixels)).items()
            }
        )
    return shares


def _words(shares: Counter[str]) -> str:
    (first, share), *others = shares.most_common(3)
    rest = [f"{name} ({part:.0%})" for name, part in others if part >= _MIN_SHARE]
    return f"{first} ({share:.0%})" + (f", with {' and '.join(rest)}" if rest else "")
