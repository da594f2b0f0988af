"""A walled room of blocks, for tests that come back to it."""

from block_world import Block, BlockWorld, build, orbit

from s_agent_ros.memory.storage.reader import read_scene
from s_agent_ros.sensors.frame import NS_PER_S

HOUR_NS = 3600 * NS_PER_S
MONDAY_NS = 1_700_478_000 * NS_PER_S
CHAIR = Block("chair", (-0.95, -0.25, 0), (-0.45, 0.25, 0.8))
BACKPACK = Block("backpack", (0.5, 0.4, 0), (0.85, 0.75, 0.45))
AROUND = orbit((0, 0, 0.3), 2.2, 12)


def room(*blocks):
    return BlockWorld(*blocks, walls=((-2.6, -2.4), (3.0, 2.5)))


def visit(path, vocabulary, hour, *blocks, poses=AROUND, **options):
    build(path, room(*blocks), poses, vocabulary, MONDAY_NS + hour * HOUR_NS, **options)
    return read_scene(path)


def event_kinds(scene):
    objects = (item for item in scene.objects if item.confirmed)
    return {item.object_id: [event.kind for event in item.history] for item in objects}
