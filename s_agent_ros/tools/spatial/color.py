"""Level 3: a thing's colour, from the pixels of its own masks."""

from collections import Counter, defaultdict

import cv2
import numpy as np
from pydantic import Field

from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.memory.scene.snapshot import keyframe_id_of
from s_agent_ros.tools import confidence
from s_agent_ros.tools.result import GapError, Result, listed
from s_agent_ros.tools.tool import PlacedIdOrName, Tool
from s_agent_ros.tools.workspace import Workspace

# A pixel has no hue if its saturation is under this, or its channels differ by under the next.
_MIN_SATURATION = 0.25
_MIN_CHROMA = 0.06
# These brightnesses, from 0 to 1, divide black from grey and grey from white.
_MAX_BLACK = 0.27
_MIN_WHITE = 0.7
# Each hue ends at this angle.
_HUES_DEG = {
    "red": 12,
    "orange": 44,
    "yellow": 62,
    "green": 168,
    "blue": 255,
    "purple": 300,
    "pink": 340,
}
# Orange is brown, as wood is, unless it is both bright and strong.
_MIN_ORANGE = 0.7
_MIN_BEIGE = 0.4
_MAX_PALE_SATURATION = 0.45
# A colour is named if it has this share of the pixels, and is sure with the next.
_MIN_SHARE = 0.2
_SURE_SHARE = 0.6
_VIEWS_READ = 8
# A mask that fills less of its box than this is of a part, or of something behind.
_MIN_FILL = 0.4
# Shade and exposure turn any colour into these.
_PLAIN = {"black", "grey", "white"}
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
        found = {item: _color_shares(item, workspace) for item in objects}
        shares = {item: own for item, (own, _) in found.items()}
        leaders = {item: own.most_common(1)[0] for item, own in shares.items()}
        names = [name for name, _ in Counter(name for name, _ in leaders.values()).most_common()]
        is_sure = all(is_masked for _, is_masked in found.values()) and all(
            share >= _SURE_SHARE and name not in _PLAIN for name, share in leaders.values()
        )
        sentences = (f"{item.object_id} is {_words(own)}" for item, own in shares.items())
        return Result(
            f"{listed(sentences, separator='; ')}.",
            details={
                item.object_id: {name: round(share, 2) for name, share in own.most_common(3)}
                for item, own in shares.items()
            },
            value=names[0] if len(names) == 1 else names,
            confidence=confidence.lowest(
                "medium" if is_sure else "low", confidence.of_objects(objects)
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
        "beige": is_warm & is_pale & (brightness > _MIN_BEIGE),
        "brown": is_warm & (brightness < _MIN_BEIGE)
        | (hues == "orange") & (np.minimum(saturation, brightness) < _MIN_ORANGE),
        "pink": (hues == "red") & is_pale & (brightness > _MIN_WHITE),
    }
    return np.select(list(rules.values()), list(rules), hues).tolist()


def _color_shares(item: SceneObject, workspace: Workspace) -> tuple[Counter[str], bool]:
    """Return each colour's share of the object, and whether masks showed its pixels."""
    keyframes = workspace.archive().keyframes() if item.source == "camera" else None
    if keyframes is None:
        raise GapError(
            f"{item.object_id} was imported, and has no pixels.", "Map it with a camera."
        )
    masks, weights, masked_count = (
        workspace.archive().masks(item),
        defaultdict[str, float](float),
        0,
    )
    clues = [
        c for c in item.visual_clues[:_VIEWS_READ] if keyframes.is_intact(keyframe_id_of(c.view))
    ]
    for clue in clues:
        keyframe_id = keyframe_id_of(clue.view)
        image = keyframes.grid_color(keyframe_id)
        scale = image.shape[1] / keyframes.view(keyframe_id).intrinsics.width
        left, top, right, bottom = (round(scale * edge) for edge in clue.bbox)
        box = np.zeros(image.shape[:2], np.uint8)
        box[top:bottom, left:right] = 1
        mask = masks.get(keyframe_id, 0 * box).astype(np.uint8)
        if mask.sum() >= _MIN_FILL * box.sum():
            # Colour and depth do not line up exactly, so a mask's edge shows what is behind.
            core, masked_count = cv2.erode(mask, np.ones((3, 3))), masked_count + 1
        else:
            # A dark thing gives no depth, so the middle of its box has to do.
            mask, core = (
                box,
                cv2.erode(box, np.ones(((bottom - top) // 2 + 1, (right - left) // 2 + 1))),
            )
        ring = cv2.dilate(mask, np.ones((11, 11))) > cv2.dilate(mask, np.ones((5, 5)))
        behind = _shares(image[ring])
        # A colour that is all around the object may be showing through it.
        for name, share in _shares(image[core > 0]).items():
            weights[name] += share * share / (share + behind.get(name, 0))
    if not weights:
        raise GapError(f"{item.object_id} is too small in its views.", "Look at it from nearer.")
    total = sum(weights.values())
    shares = Counter({name: weight / total for name, weight in weights.items()})
    is_masked = 2 * masked_count > len(clues)
    if not is_masked and max(shares.values()) < _SURE_SHARE:
        raise GapError(
            f"The pixels of {item.object_id} cannot be told from those behind it.",
            "Ask for its best view, and look.",
        )
    return shares, is_masked


def _shares(pixels: Pixels) -> dict[str, float]:
    names = color_names(pixels) if len(pixels) else []
    return {name: count / len(names) for name, count in Counter(names).items()}


def _words(shares: Counter[str]) -> str:
    (first, share), *others = shares.most_common(3)
    rest = [f"{name} ({part:.0%})" for name, part in others if part >= _MIN_SHARE]
    return f"{first} ({share:.0%})" + (f", with {' and '.join(rest)}" if rest else "")
