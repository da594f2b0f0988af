"""Where the files that ship with the package are."""

from pathlib import Path

_PACKAGE_DIR = Path(__file__).parent
_INSTALLED_CONFIG_DIR = _PACKAGE_DIR / "config"

# An install holds config/ inside the package; a checkout holds it beside the package.
CONFIG_DIR = (
    _INSTALLED_CONFIG_DIR if _INSTALLED_CONFIG_DIR.is_dir() else _PACKAGE_DIR.parent / "config"
)
DEMO_ROOM_DIR = _PACKAGE_DIR / "evaluation" / "demo_room"
