"""Reading the turns that the asker says they make, such as 'I turn 90 degrees to the right'."""

import re

TURN_WORD = "turnby"
"""The word that stands for a turn in the lexicon. Its angle follows it, positive to the left."""

_ANGLES_DEG = {
    "quarter": 90, "ninety": 90, "half": 180, "around": 180, "round": 180, "about-face": 180,
    "about face": 180, "u-turn": 180, "u turn": 180, "full": 360, "circle": 360,
}  # fmt: skip
_SIGNS = {
    "left": 1, "anticlockwise": 1, "anti-clockwise": 1, "counterclockwise": 1,
    "counter-clockwise": 1, "right": -1, "clockwise": -1,
}  # fmt: skip
_KEY = "|".join([*_ANGLES_DEG, *_SIGNS, r"\d+", "twice"])
_LINK = "to|the|my|your|by|an?|another|turn|degrees|again"
# 'Should I turn left?' asks for a turn, and 'turn left or right' offers two.
_TURN = re.compile(
    r"(?<!should )(?<!\bdo )(?<!must )(?<!can )(?<!would )(?<!will )"
    r"\b(?:(?:i|you|we) (?:then |now )?|(?<=and )|(?<=then )|(?<=after ))"
    r"(?:(?:turn|rotat|spin|pivot|swivel)(?:e|ed|n?ing)?|(?:make|do) an?|(?<=after )an?)"
    rf"(?P<how>(?:(?: (?:{_LINK}))* (?:{_KEY}))+(?: (?:turn|degrees|again))*)\b(?P<choice> or\b)?"
)
_FURTHER_TURN = re.compile(rf"({TURN_WORD} -?\d+),? (?:and |then )+(left|right)(?: again)?(?=[,.])")


def with_turns_as_angles(text: str) -> str:
    """Rewrite each turn in a lower-case question as `TURN_WORD` and its angle."""
    text = re.sub(
        r"\b(?:turn to )?face the (?:other|opposite) (?:way|direction)", "turn around", text
    )
    text = _TURN.sub(_as_angle, text)
    return _FURTHER_TURN.sub(lambda turn: f"{turn[1]} {TURN_WORD} {90 * _SIGNS[turn[2]]}", text)


def _as_angle(turn: re.Match[str]) -> str:
    words = re.findall(rf"(?<![\w-])(?:{_KEY})(?![\w-])", turn["how"])
    signs = {_SIGNS[word] for word in words if word in _SIGNS}
    # 'Around' gives way to any other angle, as in 'turn around a full 360'.
    stated = [word for word in words if word.isdigit() or word in _ANGLES_DEG]
    stated = [word for word in stated if word not in ("around", "round")] or stated
    angles_deg = {_ANGLES_DEG.get(word) or int(word) for word in stated} or {90}
    if turn["choice"] or len(signs) > 1 or len(angles_deg) > 1:
        return turn[0]
    angle_deg = angles_deg.pop() * (2 if "twice" in words else 1)
    if not signs and (angle_deg % 180 or not stated):
        return turn[0]
    return f"{TURN_WORD} {angle_deg * (signs.pop() if signs else 1)}"
