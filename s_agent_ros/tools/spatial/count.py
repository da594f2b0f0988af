"""Level 3: counting objects."""

from pydantic import Field

from s_agent_ros.tools import confidence
from s_agent_ros.tools.evidence.detect import glimpse_gap, searched_count
from s_agent_ros.tools.relations.filters import METRIC_RELATIONS, Relation, RelationTool, Selection
from s_agent_ros.tools.result import Confidence, Result, ids_of, listed
from s_agent_ros.tools.tool import PlacedIdOrName
from s_agent_ros.tools.wording.names import ANY_CLASS
from s_agent_ros.tools.workspace import Workspace

_DOUBTFUL_NAMED = 3
# A count gets low confidence if more than this share of the images could not be mapped.
_MAX_UNPLACED_SHARE = 0.25


class Count(RelationTool, use_attribute_docstrings=False):
    """How many distinct objects there are, optionally only those in a relation to anchors."""

    name = "count"
    level = 3

    things: tuple[PlacedIdOrName, ...] = Field(description="Names as they were detected.")
    relation: Relation | None = None

    @property
    def needs_metres(self) -> bool:
        return self.relation in METRIC_RELATIONS

    def run(self, workspace: Workspace) -> Result:
        scene, names = workspace.scene, workspace.names
        objects = workspace.placed(self.things)
        selection, where = Selection(list(objects)), ""
        if self.relation:
            selection = self.select(self.relation, objects, workspace)
            where = f" {self.describe_relation(self.relation, workspace)}"
        counted = tuple(selection.chosen)
        classes = [names.class_of(name) or name for name in self.things if not names.by_id(name)]
        doubtful = [
            item for name in classes if name != ANY_CLASS for item in names.possible_members(name)
        ]
        if not objects:
            _check_nothing_was_glimpsed(classes, workspace)

        # A camera may always have missed an object, however many views it took.
        max_confidence: Confidence = "medium" if scene.keyframe_count or doubtful else "high"
        is_patchy = scene.provenance.unplaced_share > _MAX_UNPLACED_SHARE
        if is_patchy or len(doubtful) >= max(1, len(objects)):
            max_confidence = "low"
        searched = f"Searched the {len(scene.objects)} imported objects."
        if scene.keyframe_count:
            counts = [searched_count(name, names) or scene.keyframe_count for name in classes]
            searched = (
                f"Searched {min(counts, default=scene.keyframe_count)} keyframes. "
                "What was hidden, out of range or without depth is not counted."
            )
        none = f"no {' or '.join(classes) or ANY_CLASS} was {'confirmed' if doubtful else 'found'}"
        conclusion = f"{len(counted)}: {listed(ids_of(counted)) or none}{where}."
        if doubtful:
            doubtful_ids = listed(ids_of(doubtful), _DOUBTFUL_NAMED)
            conclusion += f" Not counted: {len(doubtful)} doubtful ({doubtful_ids})."
        uncertain_count = len(doubtful) + list(selection.confidences.values()).count("low")
        return Result(
            conclusion,
            details={"doubtful": ids_of(doubtful)},
            value=len(counted),
            uncertainty=uncertain_count or None,
            confidence=confidence.lowest(
                max_confidence,
                confidence.of_objects([*counted, *selection.anchors]),
                *selection.confidences.values(),
            ),
            objects=(*counted, *selection.anchors),
            chosen=counted,
            observer=selection.observer,
            assumptions=(searched, *selection.assumptions),
            only_view=self.view if self.relation == "in_view" else None,
        )


def _check_nothing_was_glimpsed(classes: list[str], workspace: Workspace) -> None:
    for name in classes:
        search_record = workspace.scene.word_searches.get(name)
        if search_record and search_record.lead:
            raise glimpse_gap(name, search_record.lead)
