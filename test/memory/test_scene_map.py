"""The map in memory, its file and its snapshots stay the same through every kind of change."""

from dataclasses import replace

import numpy as np
import pytest
from block_world import observe
from visits import AROUND, BACKPACK, CHAIR, HOUR_NS, room

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.mapping.backend import Backend
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.edits.edit import Edit
from s_agent_ros.memory.edits.editor import Editor
from s_agent_ros.memory.scene.object_list import ObjectList
from s_agent_ros.memory.snapshots import Snapshots
from s_agent_ros.memory.storage import rows
from s_agent_ros.memory.storage.reader import read_scene
from s_agent_ros.memory.storage.stored_map import frozen_copy
from s_agent_ros.memory.storage.writer import MapWriter, open_map
from s_agent_ros.perception.config import DetectionConfig
from s_agent_ros.perception.perceiver import Perceiver
from s_agent_ros.sensors.frame import Odometry
from s_agent_ros.sensors.tf.odometry import Revision

CONFIG = MemoryConfig()


def observations(world, vocabulary, start_ns=0):
    perceiver = Perceiver(world.detect, vocabulary, DetectionConfig())
    for number, pose in enumerate(AROUND):
        frame = world.frame(pose, start_ns + number)
        yield observe(perceiver, replace(frame, odometry=Odometry(0, pose)))


def summary(scene):
    values = {key: value for key, value in vars(scene).items() if key not in ("objects", "index")}
    values["camera_pose"] = scene.camera_pose and scene.camera_pose.position.tolist()
    return values, ObjectList.of(scene.frame, scene.objects)


def contents(scene_map):
    tracks = {
        track.id: (
            track.object_id,
            rows.track_to_row(track),
            sorted(map(rows.sighting_to_row, track.sightings)),
        )
        for track in scene_map.tracks.values()
    }
    views = scene_map.keyframes.views
    positions = {keyframe_id: view.pose.position.tolist() for keyframe_id, view in views.items()}
    return tracks, positions, scene_map.properties.counters, summary(scene_map.snapshot())


def test_every_listener_sees_the_map_that_is_in_memory(tmp_path, vocabulary):
    path, snapshots = tmp_path / "map.db", Snapshots()
    first, second = room(CHAIR, BACKPACK), room(CHAIR, BACKPACK.moved(0, -1.3))

    def check_agreement():
        assert summary(snapshots.latest) == summary(scene_map.snapshot())
        assert summary(snapshots.latest) == summary(read_scene(path))
        with frozen_copy(path) as stored:
            assert contents(stored) == contents(scene_map)

    with open_map(path, create=True) as scene_map:
        backend = Backend(scene_map, first.classify, vocabulary, CONFIG)
        scene_map.subscribe(snapshots.update)
        for lap, world in enumerate((first, second, second)):
            for observation in observations(world, vocabulary, lap * HOUR_NS):
                backend.add(observation)
            backend.finish()
            check_agreement()
        assert snapshots.latest.keyframe_count < snapshots.latest.keyframes_taken
        assert snapshots.latest.find("backpack_1").history[-1].kind == "moved"

        shift = Pose(np.array([0.3, 0, 0]))
        backend.revise(Revision(0, (0, 3 * HOUR_NS), (shift, shift), is_path=True))
        assert snapshots.latest.correction_count == 1
        check_agreement()

        editor = Editor(scene_map, vocabulary, CONFIG)
        for edit in (
            Edit(action="rename", object_ids=["chair_1"], name="stool"),
            Edit(action="region", name="hall", corners=[0, 0, 1, 1]),
            Edit(action="delete", object_ids=["backpack_1"]),
        ):
            editor.apply(edit)
            check_agreement()
        assert [item.object_id for item in snapshots.latest.confirmed_objects] == ["stool_1"]


def test_a_change_that_cannot_be_stored_is_undone_and_reaches_no_listener(
    tmp_path, vocabulary, monkeypatch
):
    world, heard = room(CHAIR), []
    first, second, *_ = observations(world, vocabulary)

    def fail(*_):
        raise InputError("The disk is full.")

    with open_map(tmp_path / "map.db", create=True) as scene_map:
        backend = Backend(scene_map, world.classify, vocabulary, CONFIG)
        backend.add(first)
        scene_map.subscribe(heard.append)
        before = contents(scene_map)
        with monkeypatch.context() as patch:
            patch.setattr(MapWriter, "_save_objects", fail)
            with pytest.raises(InputError, match="full"):
                backend.add(second)
        assert (contents(scene_map), len(heard)) == (before, 1)

        backend.add(second)
        whole_map, changes = heard
        assert (list(whole_map.keyframes), list(changes.keyframes)) == ([1], [2])
        assert list(changes.objects) == ["candidate_1"]
