"""The manual's examples."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page, language):
    blocks = re.findall(r"^```(\w+)\n(.*?)^```$", Path(ROOT, page).read_text("utf-8"), re.S | re.M)
    return [text for kind, text in blocks if kind == language]
