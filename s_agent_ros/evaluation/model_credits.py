"""The credits that the furniture's licences require for a rendered recording."""

from s_agent_ros.evaluation.furnished_room import FurnishedRoom

_PREAMBLE = """\
# Credits

This recording is rendered: no camera took it and the room does not exist. Its furniture comes from
the [Sweet Home 3D model libraries](http://www.sweethome3d.com/importModels.jsp), as packaged in
Debian's `sweethome3d-furniture`. The models were scaled, placed and given matt, opaque materials.

| Model | Catalogue id | Creator | Licence |
|---|---|---|---|
"""


def credits_markdown(room: FurnishedRoom) -> str:
    models = dict.fromkeys(placed.model for placed in room.furniture)
    return _PREAMBLE + "".join(
        f"| {model.name} | `{model.model_id}` | {model.creator} "
        f"| [{model.licence.name}]({model.licence.url}) |\n"
        for model in models
    )
