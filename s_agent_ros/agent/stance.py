"""Where the asker says that they stand, and which way they face."""

from dataclasses import dataclass

from s_agent_ros.agent.queries import ASKER, Reference
from s_agent_ros.agent.wording import match, reference

_SUPPOSING = r"(?:(?:if|when|imagine|suppose) )?"
_STANDING = (
    r"(?:(?:(?:i am|you are|i|you) (?:standing |stand |sitting |sit )?|standing |sitting )"
    r"(?:at|by|beside|next to|on)|from) <stand_at>"
)
_FACING = (
    r"(?:i am |you are )?(?:(?:(?:with )?(?:my|your) back (?:turned )?to(?:wards?)?"
    r"|(?:facing|face) away from) <back_to>|with <behind> behind (?:me|you)"
    r"|(?:(?:facing|face)(?: towards?)?|look(?:ing)? (?:at|towards?)) <face>)"
)
_THEN = r",?(?: and)? "
_ASKING = r"(?P<rest>(?:is|which|what|where|how|would|will|in|on)\b.*)"


@dataclass(frozen=True)
class Stance:
    stand_at: Reference = ASKER
    face: Reference | None = None
    turned_away: bool = False

    def place(self, words: str) -> Reference:
        """The thing that `words` name. 'Me' is wherever the asker stands."""
        thing = reference(words)
        return self.stand_at if thing == ASKER else thing

    def resolve(self, words: str) -> Reference:
        """As `place`, with 'the nearest' judged from where the asker stands."""
        thing = self.place(words)
        return thing if thing == self.stand_at else thing.seen_from(self.stand_at)


def take_stance(text: str) -> tuple[str, Stance]:
    """The question proper, and the stance that stood before or after it."""
    stances = [_STANDING + _THEN + _FACING, _FACING + _THEN + _STANDING, _STANDING, _FACING]
    found = match(
        text,
        *(rf"{_SUPPOSING}{stance}[,.:] {_ASKING}" for stance in stances),
        *(rf"{_ASKING},? (?:if |when |(?=standing|facing)){stance}" for stance in stances),
    )
    if not found:
        return text, Stance()
    behind = found.get("back_to") or found.get("behind")
    face = behind or found.get("face")
    stand_at = reference(found.get("stand_at", "me"))
    stance = Stance(stand_at, reference(face) if face else None, turned_away=bool(behind))
    return found["rest"].rstrip(","), stance
