"""ROS parameters as the same settings that the command line reads."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, Field
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from s_agent_ros.errors import InputError
from s_agent_ros.settings import Settings
from s_agent_ros.user_files import explained

_OWNED_BY_ROS = ("use_sim_time", "start_type_description_service", "qos_overrides")


class NodeSettings(Settings):
    map: str = Field(default="s_agent_map.db", min_length=1)
    """The agent's map file, created if need be."""


class ConfiguredNode(Node):  # type: ignore[misc]
    """A node whose parameters are checked at start-up, and read-only afterwards."""

    def __init__(self, name: str) -> None:
        # rclpy would silently ignore an override that nobody declares, such as a misspelt one.
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        given = {
            key: parameter.value
            for key, parameter in self.get_parameters_by_prefix("").items()
            if not key.startswith(_OWNED_BY_ROS)
        }
        with explained(f"The parameters of {name}"):
            self.settings = NodeSettings.model_validate(_nested(given))
        for key, value, description in _flattened(self.settings):
            if self.has_parameter(key):
                self.undeclare_parameter(key)
            descriptor = ParameterDescriptor(description=description, read_only=True)
            self.declare_parameter(key, value, descriptor, ignore_override=True)


def _nested(parameters: dict[str, Any]) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for name, value in parameters.items():
        section, _, key = name.partition(".")
        if key and section in parameters:
            raise InputError(f"The parameter '{section}' is given both a value and keys under it.")
        if key:
            tree.setdefault(section, {})[key] = value
        else:
            tree[section] = value
    return tree


def _flattened(section: BaseModel, prefix: str = "") -> Iterator[tuple[str, Any, str]]:
    for name, field in type(section).model_fields.items():
        value = getattr(section, name)
        if isinstance(value, BaseModel):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value, field.description or ""
