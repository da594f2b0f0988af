"""The paths of the files that ship with the package, and the demo's questions."""

from pathlib import Path

_PACKAGE_DIR = Path(__file__).parents[1]
_INSTALLED_CONFIG_DIR = _PACKAGE_DIR / "config"

# An install holds config/ inside the package; a checkout holds it beside the package.
CONFIG_DIR = (
    _INSTALLED_CONFIG_DIR if _INSTALLED_CONFIG_DIR.is_dir() else _PACKAGE_DIR.parent / "config"
)
DEMO_ROOM_DIR = _PACKAGE_DIR / "evaluation" / "demo_room"
DEMO_BAG = DEMO_ROOM_DIR / "bag"
DEMO_QUESTIONS = (
    "How far is the sofa from the refrigerator?",
    "How many chairs are there?",
    "How long is the sofa, in centimetres?",
    "Which is closer to the sofa, the television or the refrigerator?",
    "Standing at the sofa and facing the television, is the refrigerator to my left or my right?",
    "Where is the piano?",
)
