"""A small house of two storeys with exact truth, for the tests of rooms and routes.

On the ground floor, a corridor along x has a kitchen and a living room on its north side. A low
plank without a name lies in the corridor. The bedroom is over the kitchen and the living room.
"""

import numpy as np
from shapely import box

from s_agent_ros.evaluation.flats.layout import Block, Door, TrueRoom, TrueStorey
from s_agent_ros.evaluation.flats.seeded_flat import Flat
from s_agent_ros.geometry.observer import Observer
from s_agent_ros.geometry.pose import Pose

PLANK = Block((3.2, 0, 0), (3.6, 0.6, 0.08))
GROUND = TrueStorey(
    0,
    2.5,
    [
        TrueRoom("corridor", box(0, 0, 7.5, 1.6)),
        TrueRoom("kitchen", box(0, 1.72, 3.5, 5.7)),
        TrueRoom("living room", box(3.62, 1.72, 7.5, 5.7)),
    ],
    [Door(np.array([1.5, 1.66]), 1.0, 1), Door(np.array([5.5, 1.66]), 0.8, 1)],
    [
        Block((0, 5.05, 0), (0.65, 5.7, 1.8), "refrigerator"),
        Block((1.2, 5.1, 0), (1.8, 5.7, 0.9), "stove"),
        Block((2.6, 5.1, 0), (3.4, 5.7, 0.9), "sink"),
        Block((2.7, 2.4, 0), (3.5, 3.8, 0.7), "table"),
        Block((2.85, 2.5, 0.7), (3.25, 2.9, 0.95), "cardboard box"),
        Block((4.4, 4.85, 0), (6.4, 5.7, 0.5), "sofa"),
        Block((6.9, 2.4, 0), (7.4, 2.9, 0.5), "stool"),
        Block((6.9, 3.6, 0), (7.4, 4.1, 0.5), "chair"),
        Block((7.0, 3.7, 0.5), (7.3, 4.0, 0.85), "backpack"),
        PLANK,
    ],
)
UPPER = TrueStorey(
    3,
    2.4,
    [TrueRoom("corridor", box(2, 0, 6.5, 1.6)), TrueRoom("bedroom", box(2, 1.72, 6.5, 5.7))],
    [Door(np.array([4.0, 1.66]), 0.9, 1)],
    [
        Block((4.5, 4.3, 3), (6.5, 5.7, 3.55), "bed"),
        Block((2, 3.2, 3), (2.6, 4.4, 3.9), "cabinet"),
        Block((2.1, 3.5, 3.9), (2.5, 4.0, 4.2), "microwave"),
    ],
)
HOUSE = Flat([GROUND, UPPER], Pose(), 1.3)


def standing_at(x, y, floor_z_m=0):
    return Observer((x, y, floor_z_m + 1.2), (1, 0, 0))
