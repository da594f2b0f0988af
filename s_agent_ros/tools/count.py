"""Level 3: how many."""

from s_agent_ros.tools import confidence
from s_agent_ros.tools.names import Names
from s_agent_ros.tools.tool import Confidence, GapError, Result, Tool, Workspace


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
        doubtful = len(names.possible_members(self.class_name))

        ceiling: Confidence = "high"
        assumptions = [f"Searched the {len(scene.objects)} imported objects."]
        if scene.keyframe_count:
            # No number of views shows that nothing was missed.
            ceiling = "low" if doubtful and doubtful >= len(counted) else "medium"
            assumptions = [
                f"Searched {scene.keyframe_count} keyframes. "
                "What was hidden, out of range or without depth is not counted."
            ]
        if doubtful:
            assumptions.append(f"Left out as doubtful: {doubtful} more that may be one.")
        listed = ", ".join(item.object_id for item in counted)
        return Result(
            f"{len(counted)}: {listed}." if counted else f"0: no {self.class_name} was found.",
            details={"doubtful": doubtful},
            value=len(counted),
            confidence=confidence.lowest(ceiling, confidence.of_objects(counted)),
            objects=counted,
            assumptions=tuple(assumptions),
        )
