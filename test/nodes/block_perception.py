"""The real perception node, with the block world's stand-in models.

DETECTOR_S in the environment makes each detection take that long.
"""

import os
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

from block_world import Block, BlockWorld
from camera_rig import ROOM

from s_agent_ros.nodes import perception

FOOSBALL_TABLE = Block("unnoticed", (-1.0, 0.5, 0), (-0.3, 1.1, 0.85), really="foosball table")
WORLD = BlockWorld(*ROOM.blocks, FOOSBALL_TABLE, walls=ROOM.walls)


def detect(color):
    time.sleep(float(os.environ.get("DETECTOR_S", 0)))
    if not color.any():
        raise RuntimeError("This detector breaks on a black image.")
    return WORLD.detect(color)


if __name__ == "__main__":
    perception.load_models = lambda *_: WORLD.models._replace(detector=detect)
    perception.main()
