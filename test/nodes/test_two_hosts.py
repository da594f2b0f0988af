"""perception and its camera on one host, agent on another."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from block_perception import WORLD
from block_world import orbit
from camera_rig import MS, Rig, write_bag
from ros_support import wait_for
from support import require
from two_hosts import TwoHosts

from s_agent_ros.nodes.link.outbox import OVERFLOW

pytestmark = pytest.mark.ros

CUT_S = 30
"""Longer than DDS takes to give a participant up for dead."""


@pytest.fixture
def hosts(tmp_path):
    can_unshare = subprocess.run(["unshare", "--net", "true"], check=False).returncode == 0
    require(can_unshare, "needs the right to make network namespaces")
    with TwoHosts(tmp_path) as hosts:
        yield hosts


@pytest.fixture
def probe(hosts):
    """On the agent's host."""
    command = [
        *hosts.near.command,
        "env",
        f"PYTHONPATH={os.pathsep.join(sys.path)}",
        sys.executable,
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, Path(__file__).with_name("probe.py")], **pipes) as process:

        def report(name, question=""):
            print(question, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline()).get(name, {})

        yield report


def test_mapping_resumes_after_a_cut_and_the_diagnostics_tell_what_was_lost(
    hosts, probe, start, tmp_path
):
    poses = orbit((0, 0, 0.4), radius_m=2.5, count=12) * 10
    bag = write_bag(tmp_path / "bag", Rig(world=WORLD, poses=poses, period_ns=400 * MS).messages())
    start("agent", host=hosts.near.command)
    start("blocks", host=hosts.far.command)
    wait_for(lambda: probe("perception: link").get("agent") == "It is in reach.")
    player = start("play_bag", bag, host=hosts.far.command)
    wait_for(lambda: int(probe("agent: map").get("keyframes taken", 0)) >= 3)

    hosts.cut(CUT_S)
    assert "out of reach" in probe("agent: cameras")["/perception"]
    taken_before = int(probe("agent: map")["keyframes taken"])
    assert player.wait(60) == 0

    def totals():
        link = probe("perception: link")
        return link["waiting"] == "0" and int(link["delivered"]) + int(link["dropped"])

    wait_for(lambda: totals() == int(probe("perception: frames")["keyframes"]) > 100, timeout_s=120)
    link, cameras = probe("perception: link"), probe("agent: cameras")
    print(link, cameras)
    assert int(link[f"dropped: {OVERFLOW}"]) == int(link["dropped"]) > 0
    assert cameras["/perception outages"] == "1"
    assert float(cameras["/perception longest outage (s)"]) > CUT_S - 1
    wait_for(lambda: int(probe("agent: map")["keyframes taken"]) == int(link["delivered"]))
    assert int(link["delivered"]) > taken_before + 60
    wait_for(lambda: probe("answer", "How many sofas are there?")["value"] == 1)
    assert probe("answer", "How many foosball tables are there?")["value"] == 1
