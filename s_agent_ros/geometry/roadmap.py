"""Shortest ways for a round robot, over a grid that gives each cell's distance to an obstacle.

The search runs on a graph with one node for each block of cells. A node lies at its block's most
open cell, so a narrow door keeps a node in its middle.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from s_agent_ros.geometry.arrays import Floats, Ints, Mask
from s_agent_ros.geometry.plane_grid import PlaneGrid

_BLOCK_CELLS = 4
_NEIGHBOURS = ((0, 1), (1, 0), (1, 1), (1, -1))
_SAMPLES_PER_EDGE = 9
# A start or a goal is joined to this many of its nearest nodes.
_JOINED_NODES = 12
# A way keeps this much further from obstacles than it must, where there is room.
_COMFORT_M = 0.05
_COST_WITHOUT_COMFORT = 1.5
# A straight stretch is tried over at most this many nodes, which bounds the work on a long way.
_MAX_SKIPPED_NODES = 32


def path_length_m(path: Floats) -> float:
    return float(np.linalg.norm(np.diff(path, axis=0), axis=1).sum())


def points_along(path: Floats, step_m: float) -> Floats:
    """Return evenly spaced points from a path's start to its end."""
    along_m = np.cumsum([0, *np.linalg.norm(np.diff(path, axis=0), axis=1)])
    wanted_m = np.linspace(0, along_m[-1], int(along_m[-1] / step_m) + 2)
    return np.column_stack([np.interp(wanted_m, along_m, values) for values in path.T])


class Roadmap:
    """The graph, with the least clearance along each edge, which serves robots of any radius."""

    def __init__(self, grid: PlaneGrid, clearance_m: Floats) -> None:
        self.grid = grid
        self.clearance_m = clearance_m

        # Find each block's most open cell.
        padded = np.pad(clearance_m, [(0, -side % _BLOCK_CELLS) for side in grid.shape])
        rows, columns = (side // _BLOCK_CELLS for side in padded.shape)
        blocks = padded.reshape(rows, _BLOCK_CELLS, columns, _BLOCK_CELLS).swapaxes(1, 2)
        block_rows, block_columns = np.nonzero(blocks.max(axis=(2, 3)) > 0)
        best = blocks[block_rows, block_columns].reshape(-1, _BLOCK_CELLS**2).argmax(axis=1)
        self.nodes = grid.centers(
            block_rows * _BLOCK_CELLS + best // _BLOCK_CELLS,
            block_columns * _BLOCK_CELLS + best % _BLOCK_CELLS,
        )
        self._tree = scipy.spatial.KDTree(self.nodes)

        # Join the nodes of neighbouring blocks.
        numbers = np.full((rows + 1, columns + 1), -1, np.int32)
        numbers[block_rows, block_columns] = own = np.arange(len(best), dtype=np.int32)
        ends = np.hstack(
            [[own, numbers[block_rows + up, block_columns + right]] for up, right in _NEIGHBOURS]
        )
        self._edges = ends[:, ends[1] >= 0]
        self._edge_clearances_m = self._least_clearances_m(
            self.nodes[self._edges[0]], self.nodes[self._edges[1]], _SAMPLES_PER_EDGE
        )
        self._graph: tuple[float, Any] | None = None

    def clearance_at(self, points: Floats) -> Floats:
        return self.grid.sample(self.clearance_m, points, 0)

    def search(self, starts: Floats, radius_m: float) -> Ways:
        """Find the shortest ways from any of the starts at which the robot has room."""
        nodes, is_joined = self.joins(starts, radius_m)
        if not is_joined.any():
            nothing = np.full(len(self.nodes), np.inf)
            return Ways(self, starts, radius_m, nothing, np.zeros(0, int))
        costs, previous, _ = scipy.sparse.csgraph.dijkstra(
            self._graph_for(radius_m),
            indices=np.unique(nodes[is_joined]),
            min_only=True,
            return_predecessors=True,
        )
        return Ways(self, starts[is_joined.any(axis=1)], radius_m, costs, previous)

    def joins(self, points: Floats, radius_m: float) -> tuple[Ints, Mask]:
        """Return the nodes near each point, and which of them the robot can drive straight to."""
        reach_m = 2 * _BLOCK_CELLS * self.grid.cell_m
        distances_m, nodes = self._tree.query(points, _JOINED_NODES, distance_upper_bound=reach_m)
        is_joined = np.isfinite(distances_m)
        starts = np.broadcast_to(points[:, None], (*nodes.shape, 2))[is_joined]
        clearances_m = self._least_clearances_m(
            starts, self.nodes[nodes[is_joined]], _SAMPLES_PER_EDGE
        )
        is_joined[is_joined] = clearances_m >= radius_m
        return np.where(is_joined, nodes, 0), is_joined

    def straightened(self, path: Floats, radius_m: float) -> Floats:
        """Leave out the corners that a straight line can replace without coming nearer a thing."""
        kept, own_m = [0], self.clearance_at(path)
        while kept[-1] < len(path) - 1:
            ahead = slice(kept[-1] + 1, kept[-1] + 1 + _MAX_SKIPPED_NODES)
            start, ends = path[kept[-1]], path[ahead]
            sample_count = int(np.linalg.norm(ends - start, axis=1).max() / self.grid.cell_m) + 2
            lines = np.linspace(start, ends, sample_count)
            passed_m = np.minimum.accumulate(np.minimum(own_m[ahead], own_m[kept[-1]]))
            needed_m = passed_m.clip(radius_m, radius_m + _COMFORT_M)
            clear = np.flatnonzero(self.clearance_at(lines).min(axis=0) >= needed_m)
            kept.append(ahead.start + clear.max(initial=0))
        return path[kept]

    def _graph_for(self, radius_m: float) -> Any:
        cached = self._graph
        if not (cached and cached[0] == radius_m):
            is_wide = self._edge_clearances_m >= radius_m
            first, second = self._edges[:, is_wide]
            costs = np.linalg.norm(self.nodes[first] - self.nodes[second], axis=1)
            costs[self._edge_clearances_m[is_wide] < radius_m + _COMFORT_M] *= _COST_WITHOUT_COMFORT
            graph = scipy.sparse.csr_matrix((costs, (first, second)), (len(self.nodes),) * 2)
            cached = self._graph = radius_m, graph + graph.T
        return cached[1]

    def _least_clearances_m(self, starts: Floats, ends: Floats, sample_count: int) -> Floats:
        least_m = np.full(len(starts), np.inf, np.float32)
        for share in np.linspace(0, 1, sample_count):
            np.minimum(least_m, self.clearance_at(starts + share * (ends - starts)), out=least_m)
        return least_m


@dataclass(frozen=True, eq=False)
class Ways:
    """The shortest ways from a start to everywhere."""

    roadmap: Roadmap
    starts: Floats
    radius_m: float
    node_costs_m: Floats
    """About the length of the way to each node, or infinity."""
    previous_nodes: Ints

    @property
    def places(self) -> Floats:
        """The nodes that the robot can reach."""
        return self.roadmap.nodes[np.isfinite(self.node_costs_m)]

    def costs_m(self, points: Floats) -> Floats:
        """Return about how far the robot must drive to each point, or infinity."""
        return self._costs_by_node_m(points)[1].min(axis=1)

    def path_to(self, goal: Floats) -> Floats:
        """Return the corners of the way to a point that can be reached."""
        (nodes,), (costs_m,) = self._costs_by_node_m(goal[None])
        chain = [nodes[costs_m.argmin()]]
        while self.previous_nodes[chain[-1]] >= 0:
            chain.append(self.previous_nodes[chain[-1]])
        nodes, is_joined = self.roadmap.joins(self.starts, self.radius_m)
        starts = self.starts[(is_joined & (nodes == chain[-1])).any(axis=1)]
        start = starts[np.linalg.norm(starts - self.roadmap.nodes[chain[-1]], axis=1).argmin()]
        path = np.vstack([start, self.roadmap.nodes[chain[::-1]], goal])
        return self.roadmap.straightened(path, self.radius_m)

    def _costs_by_node_m(self, points: Floats) -> tuple[Ints, Floats]:
        nodes, is_joined = self.roadmap.joins(points, self.radius_m)
        if not is_joined.any():
            return nodes, np.full(nodes.shape, np.inf)
        rest_m = np.linalg.norm(self.roadmap.nodes[nodes] - points[:, None], axis=2)
        return nodes, np.where(is_joined, self.node_costs_m[nodes] + rest_m, np.inf)
