"""The Python package and the ROS package declare the same version."""

from pathlib import Path
from xml.etree import ElementTree

from s_agent_ros import __version__


def test_package_xml_has_the_same_version():
    manifest = ElementTree.parse(Path(__file__).parents[1] / "package.xml")
    assert manifest.findtext("version") == __version__
