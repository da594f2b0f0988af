"""The agent node: holds the map and answers questions. It loads no vision model."""

import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from geometry_msgs.msg import PoseStamped
from visualization_msgs.msg import MarkerArray

from s_agent_ros.agent.agent import Agent
from s_agent_ros.agent.answer import Answer
from s_agent_ros.agent.planners import planner_for
from s_agent_ros.errors import InputError
from s_agent_ros.geometry.observer import Observer
from s_agent_ros.memory.editing import Edit, Editor
from s_agent_ros.memory.scene import Scene
from s_agent_ros.memory.store import SceneStore
from s_agent_ros.msg import (
    ObjectList,
    Observation as ObservationMessage,
    Revision as RevisionMessage,
)
from s_agent_ros.nodes import interfaces
from s_agent_ros.nodes.answer_messages import answer_to_message, objects_to_message
from s_agent_ros.nodes.geometry_messages import pose_from_message
from s_agent_ros.nodes.live_map import LiveMap
from s_agent_ros.nodes.markers import markers_of
from s_agent_ros.nodes.parameters import ConfiguredNode
from s_agent_ros.nodes.remote_vision import RemoteVision
from s_agent_ros.nodes.running import run_node
from s_agent_ros.nodes.services import serve_on
from s_agent_ros.sensors.frame import Message, frame_name
from s_agent_ros.srv import Ask, Edit as EditService
from s_agent_ros.user_files import explained

_PUBLISH_PERIOD_S = 0.5
_QUESTIONS_AT_ONCE = 8


class AgentNode(ConfiguredNode):
    def __init__(self) -> None:
        super().__init__("agent")
        path, vocabulary = Path(self.settings.map).expanduser(), self.settings.vocabulary()
        settings, vision = self.settings, RemoteVision(self)
        planner = planner_for(settings.planner, settings.models.device)
        self._map = LiveMap(self, path, vision, vocabulary, settings.memory)
        self._agent = Agent(
            self._map, vision, planner, vocabulary, settings.memory, settings.planner
        )
        # Several, so that a search or a model does not hold up questions about known objects.
        self._askers = ThreadPoolExecutor(max_workers=_QUESTIONS_AT_ONCE)
        self._vocabulary = vocabulary
        self._published: Scene | None = None

        latched = interfaces.LATCHED
        self._objects = self.create_publisher(ObjectList, interfaces.OBJECTS_TOPIC, latched)
        self._markers = self.create_publisher(MarkerArray, interfaces.MARKERS_TOPIC, latched)
        self.create_subscription(
            ObservationMessage,
            interfaces.OBSERVATIONS_TOPIC,
            self._map.on_observation,
            interfaces.OBSERVATIONS_QOS,
        )
        self.create_subscription(
            RevisionMessage,
            interfaces.REVISIONS_TOPIC,
            self._map.on_revision,
            interfaces.OBSERVATIONS_QOS,
        )
        self.create_subscription(
            PoseStamped, interfaces.CAMERA_POSE_TOPIC, self._map.on_camera_pose, 1
        )
        serve_on(self._askers, self, Ask, interfaces.ASK_SERVICE, self._answer)
        serve_on(self._askers, self, EditService, interfaces.EDIT_SERVICE, self._edit)
        self.create_timer(_PUBLISH_PERIOD_S, self._publish_changes)
        object_count = len(self._map.snapshot.confirmed_objects)
        self.get_logger().info(f"Answering from {path.resolve()}, with {object_count} objects.")

    def close(self) -> None:
        self._agent.stop()
        self._map.close()
        self._askers.shutdown(cancel_futures=True)
        self._agent.close()

    def _answer(self, request: Message, response: Message) -> None:
        scene = self._map.scene()
        try:
            observer = _observer_from(request.observer, scene.frame)
            answer = self._agent.ask(request.question, observer, request.conversation_id)
        except InputError as error:
            answer = Answer.of_refusal(error)
        # An exception would leave the client waiting for ever.
        except Exception as error:
            self.get_logger().error(traceback.format_exc())
            answer = Answer.of_gap(f"The agent failed: {error!r}.", "See the agent node's log.")
        response.answer = answer_to_message(answer, scene.frame, self.get_clock().now().nanoseconds)

    def _edit(self, request: Message, response: Message) -> None:
        def change(store: SceneStore) -> None:
            response.message = Editor(store, self._vocabulary, self.settings.memory).apply(edit)

        try:
            with explained("The edit"):
                edit = Edit.model_validate({it: getattr(request, it) for it in Edit.model_fields})
            self._map.apply(change)
            response.success = True
        except InputError as error:
            response.message = str(error)
        except Exception as error:
            self.get_logger().error(traceback.format_exc())
            response.message = f"The edit failed: {error!r}."

    def _publish_changes(self) -> None:
        scene = self._map.snapshot
        if scene is not self._published:
            self._objects.publish(objects_to_message(scene, self.get_clock().now().nanoseconds))
            self._markers.publish(markers_of(scene))
            self._published = scene


def _observer_from(message: Message, map_frame: str) -> Observer | None:
    frame = frame_name(message.header.frame_id)
    if not frame:
        return None
    if frame != map_frame:
        raise InputError(
            f"The observer is in the frame '{frame}', but the map is in '{map_frame}'."
        )
    try:
        pose = pose_from_message(message.pose)
    except ValueError as error:
        raise InputError("The observer's orientation is not a rotation.") from error
    if not np.isfinite([*pose.position, *pose.rotation.flat]).all():
        raise InputError("The observer's pose is not finite.")
    return Observer.of_body(pose)


def main() -> None:
    run_node(AgentNode)


if __name__ == "__main__":
    main()
