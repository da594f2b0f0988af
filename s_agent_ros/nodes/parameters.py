"""Reading a node's ROS parameters into the same settings that the command line uses."""

from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import BaseModel, Field
from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node

from s_agent_ros.errors import InputError
from s_agent_ros.sensors.frame import Message
from s_agent_ros.settings import Settings
from s_agent_ros.support.user_files import validation_errors

_BUILT_IN_PREFIXES = ("use_sim_time", "start_type_description_service", "qos_overrides")


class NodeSettings(Settings):
    """The command line's settings, and the path that the command line takes as --map."""

    map: str = Field(
        default="s_agent_map.db",
        min_length=1,
        description="The agent node's map file. It is created if it does not exist.",
    )


class ConfiguredNode(Node):  # type: ignore[misc]
    """A node whose parameters are checked at start-up.

    Only the keys in `changeable` can be set afterwards. Anyone on the network can set a parameter,
    so `changeable` must not list a key that names a file.
    """

    def __init__(self, name: str, changeable: Sequence[str] = ()) -> None:
        # rclpy would silently ignore an override that nobody declares, such as a misspelt one.
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        self.settings = self._settings_with({})
        for key, value, schema in _flattened(self.settings):
            if self.has_parameter(key):
                self.undeclare_parameter(key)
            descriptor = _descriptor(schema)
            descriptor.dynamic_typing = key in changeable
            descriptor.read_only = key not in changeable
            self.declare_parameter(key, value, descriptor, ignore_override=True)
        self.add_on_set_parameters_callback(self._on_set)

    def on_change(self, settings: Settings) -> None:
        """Override this to apply a parameter change. Raise InputError to refuse the change."""

    def _on_set(self, parameters: list[Any]) -> Message:
        changes = {
            parameter.name: parameter.value
            for parameter in parameters
            if not parameter.name.startswith(_BUILT_IN_PREFIXES)
        }
        try:
            if changes:
                self.on_change(self._settings_with(changes))
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _settings_with(self, changes: dict[str, Any]) -> NodeSettings:
        given = {
            key: parameter.value
            for key, parameter in self.get_parameters_by_prefix("").items()
            if not key.startswith(_BUILT_IN_PREFIXES)
        }
        with validation_errors(f"The parameters of {self.get_name()}"):
            return NodeSettings.model_validate(_nested(given | changes))


def _descriptor(schema: dict[str, Any]) -> Message:
    """Build a ParameterDescriptor from a setting's JSON schema."""
    descriptor = ParameterDescriptor(description=schema.get("description", ""))
    if "maximum" in schema or "exclusiveMaximum" in schema:
        low: Any = schema.get("minimum", schema.get("exclusiveMinimum"))
        high: Any = schema.get("maximum", schema.get("exclusiveMaximum"))
        if schema["type"] == "integer":
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
        else:
            limits = FloatingPointRange(from_value=float(low), to_value=float(high))
            descriptor.floating_point_range = [limits]
    choices = schema.get("enum")
    if choices:
        descriptor.additional_constraints = f"One of {', '.join(map(repr, choices))}."
    return descriptor


def _nested(parameters: dict[str, Any]) -> dict[str, Any]:
    """Group names such as "input.color_topic" into a dictionary for each section."""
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


def _flattened(section: BaseModel, prefix: str = "") -> Iterator[tuple[str, Any, dict[str, Any]]]:
    """Yield the dotted name, the value and the JSON schema of each setting."""
    schemas = section.model_json_schema()["properties"]
    for name in type(section).model_fields:
        value = getattr(section, name)
        if isinstance(value, BaseModel):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value, schemas[name]
