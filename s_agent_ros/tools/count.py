"""Level 3: how many."""

from s_agent_ros.tools import confidence
from s_agent_ros.tools.names import Names
from s_agent_ros.tools.tool import Confidence, GapError, Result, Tool, Workspace

_DOUBTFUL_NAMED = 3


class Count(Tool):
    """The number of distinct confirmed objects of a class, however many views each was in."""

    name = "count"
    level = 3

    class_name: str

    def run(self, workspace: Workspace) -> Result:
        if self.class_name not in workspace.detected_names:
            raise GapError(f"Nobody has looked for '{self.class_name}' yet.", "Call detect first.")
        scene = workspace.scene
        names = Names(scene, workspace.vocabulary)
        members = names.members(self.class_name)
        counted = workspace.lifted(item.object_id for item in members if item.confirmed)
        doubtful = [item.object_id for item in names.possible_members(self.class_name)]

        # No number of views shows that nothing was missed.
        ceiling: Confidence = "medium" if scene.keyframe_count or doubtful else "high"
        if len(doubtful) >= max(1, len(counted)):
            ceiling = "low"
        assumptions = [f"Searched the {len(scene.objects)} imported objects."]
        if scene.keyframe_count:
            searched = scene.searches.get(self.class_name, scene.keyframe_count)
            assumptions = [
                f"Searched {searched} keyframes. "
                "What was hidden, out of range or without depth is not counted."
            ]
        listed = ", ".join(item.object_id for item in counted)
        found = listed or f"no {self.class_name} was {'confirmed' if doubtful else 'found'}"
        named = ", ".join(doubtful[:_DOUBTFUL_NAMED]) + (
            ", ..." * (len(doubtful) > _DOUBTFUL_NAMED)
        )
        left_out = f" Not counted: {len(doubtful)} doubtful ({named})." if doubtful else ""
        return Result(
            f"{len(counted)}: {found}.{left_out}",
            details={"doubtful": doubtful},
            value=len(counted),
            confidence=confidence.lowest(ceiling, confidence.of_objects(counted)),
            objects=counted,
            assumptions=tuple(assumptions),
        )
