"""Two hosts on one machine: network namespaces joined by a virtual cable, and by nothing else."""

import os
import subprocess
import time
from pathlib import Path

NEAR, FAR = "10.213.0.1", "10.213.0.2"
PROFILE_VARIABLE = next(
    name
    for name in ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
    if name in os.environ
)
LOOPBACK_PROFILE = Path(os.environ[PROFILE_VARIABLE]).read_text()


def run(*command):
    subprocess.run(list(map(str, command)), check=True)


class Host:
    """It has a /dev/shm of its own, so DDS cannot get around the cable."""

    def __init__(self, address, folder):
        self.address = address
        self.profile = folder / f"{address}.xml"
        setup = "ip link set lo up && mount -t tmpfs tmpfs /dev/shm && echo && exec sleep infinity"
        self.keeper = subprocess.Popen(
            ["unshare", "--net", "--mount", "sh", "-c", setup], stdout=subprocess.PIPE
        )
        self.keeper.stdout.readline()
        self.enter = [
            "nsenter",
            f"--target={self.keeper.pid}",
            "--net",
            "--mount",
            f"--wd={folder}",
        ]

    def plug_in(self, peer):
        """Discovery stays unicast, to loopback and the peer."""
        run(*self.enter, "ip", "address", "add", f"{self.address}/30", "dev", "cable")
        run(*self.enter, "ip", "link", "set", "cable", "up")
        own = f"<address>{self.address}</address>"
        locator = "<locator><udpv4><address>{}</address></udpv4></locator>".format
        self.profile.write_text(
            LOOPBACK_PROFILE.replace("</interfaceWhiteList>", f"{own}</interfaceWhiteList>")
            .replace("<transport_id>shm</transport_id><transport_id>lo", "<transport_id>lo")
            .replace("</metatrafficUnicast", f"{locator(self.address)}</metatrafficUnicast")
            .replace("</initialPeersList>", f"{locator(peer.address)}</initialPeersList>")
        )
        self.command = [
            *self.enter,
            "env",
            f"{PROFILE_VARIABLE}={self.profile}",
            f"ROS_STATIC_PEERS={peer.address}",
        ]


class TwoHosts:
    def __init__(self, folder):
        self.near, self.far = Host(NEAR, folder), Host(FAR, folder)
        far_end = ("peer", "name", "cable", "netns", self.far.keeper.pid)
        run(*self.near.enter, "ip", "link", "add", "cable", "type", "veth", *far_end)
        self.near.plug_in(self.far)
        self.far.plug_in(self.near)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for host in (self.near, self.far):
            host.keeper.kill()
            host.keeper.communicate()

    def cut(self, duration_s):
        run(*self.near.enter, "ip", "link", "set", "cable", "down")
        time.sleep(duration_s)
        run(*self.near.enter, "ip", "link", "set", "cable", "up")
