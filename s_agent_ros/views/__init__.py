"""Pictures and exports of a map."""

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".svg", ".pdf")
