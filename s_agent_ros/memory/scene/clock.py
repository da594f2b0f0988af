"""What the camera's stamps tell about the order of frames, and about visits."""

from s_agent_ros.sensors.frame import NS_PER_S

FIRST_DATE_NS = 946_684_800 * NS_PER_S
"""A stamp before the year 2000 is taken to be from a simulator's clock, which starts at zero."""
VISIT_GAP_NS = 600 * NS_PER_S
"""A new visit begins after this long without a keyframe."""
MAX_DISORDER_NS = 10 * NS_PER_S
"""Several cameras deliver their frames out of order by up to this."""


def predates(stamp_ns: int, other_ns: int) -> bool:
    """Return whether a stamp is surely the older. One without a date may be from a later run."""
    return FIRST_DATE_NS <= stamp_ns < other_ns - MAX_DISORDER_NS
