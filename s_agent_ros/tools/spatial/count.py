"""Level 3: how many."""

from pydantic import Field

from s_agent_ros.tools import confidence
from s_agent_ros.tools.evidence.detect import glimpse_gap, searched_count
from s_agent_ros.tools.relations.filters import METRIC_RELATIONS, Filtering, Relation, Selection
from s_agent_ros.tools.result import Confidence, Result, ids_of, listed
from s_agent_ros.tools.tool import Things
from s_agent_ros.tools.wording.names import ANY_CLASS
from s_agent_ros.tools.workspace import Workspace

_DOUBTFUL_NAMED = 3
_MAX_UNPLACED_SHARE = 0.25


class Count(Filtering, use_attribute_docstrings=False):
    """How many distinct objects there are, optionally only those in a relation to anchors."""

    name = "count"
    level = 3

    things: tuple[Things, ...] = Field(description="Names as they were detected.")
    relation: Relation | None = None

    @property
    def needs_metres(self) -> bool:
        return self.relation in METRIC_RELATIONS

    def run(self, workspace: Workspace) -> Result:
        scene, names = workspace.scene, workspace.names
        candidates = workspace.placed(self.things)
        selection, where = Selection(list(candidates)), ""
        if self.relation:
            selection = self.select(self.relation, candidates, workspace)
            where = f" {self.worded(self.relation, workspace)}"
        counted = tuple(selection.chosen)
        classes = [names.class_of(it) or it for it in self.things if not names.by_id(it)]
        doubtful = [
            it for name in classes if name != ANY_CLASS for it in names.possible_members(name)
        ]
        if not candidates:
            _check_nothing_was_glimpsed(classes, workspace)

        # No number of views shows that nothing was missed.
        ceiling: Confidence = "medium" if scene.keyframe_count or doubtful else "high"
        is_patchy = scene.provenance.unplaced_share > _MAX_UNPLACED_SHARE
        if is_patchy or len(doubtful) >= max(1, len(candidates)):
            ceiling = "low"
        searched = f"Searched the {len(scene.objects)} imported objects."
        if scene.keyframe_count:
            counts = [searched_count(name, names) or scene.keyframe_count for name in classes]
            searched = (
                f"Searched {min(counts, default=scene.keyframe_count)} keyframes. "
                "What was hidden, out of range or without depth is not counted."
            )
        none = f"no {' or '.join(classes) or ANY_CLASS} was {'confirmed' if doubtful else 'found'}"
        left_out = (
            f" Not counted: {len(doubtful)} doubtful ({listed(ids_of(doubtful), _DOUBTFUL_NAMED)})."
        )
        return Result(
            f"{len(counted)}: {listed(ids_of(counted)) or none}{where}.{left_out * bool(doubtful)}",
            details={"doubtful": ids_of(doubtful)},
            value=len(counted),
            uncertainty=len(doubtful) + list(selection.doubts.values()).count("low") or None,
            confidence=confidence.lowest(
                ceiling,
                confidence.of_objects([*counted, *selection.anchors]),
                *selection.doubts.values(),
            ),
            objects=(*counted, *selection.anchors),
            chosen=counted,
            observer=selection.observer,
            assumptions=(searched, *selection.assumptions),
            only_view=self.view if self.relation == "in_view" else None,
        )


def _check_nothing_was_glimpsed(classes: list[str], workspace: Workspace) -> None:
    for name in classes:
        if (lookup := workspace.scene.lookups.get(name)) and lookup.lead:
            raise glimpse_gap(name, lookup.lead)
