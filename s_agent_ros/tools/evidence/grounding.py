"""Level 1: looking for any phrase in the stored keyframes."""

from dataclasses import replace

from s_agent_ros.errors import ModelError
from s_agent_ros.tools.evidence.absence import searched_count
from s_agent_ros.tools.evidence.detect import Detect, is_worth_searching
from s_agent_ros.tools.result import GapError, Result
from s_agent_ros.tools.space.frontiers import where_to_look
from s_agent_ros.tools.tool import Phrase, Tool
from s_agent_ros.tools.wording import english
from s_agent_ros.tools.workspace import Workspace
from s_agent_ros.vocabulary.attributes import alternatives_to, split_attributes
from s_agent_ros.vocabulary.vocabulary import plain_name


class VlmGround(Tool, use_attribute_docstrings=False):
    """Search the stored images for a word that detect lacks, or a phrase such as "red backpack".

    What is found is checked in several views and kept in the map.
    """

    name = "vlm_ground"
    level = 1

    phrase: Phrase

    def run(self, workspace: Workspace) -> Result:
        # This raises a Gap if the map holds no images.
        workspace.archive()
        phrase = plain_name(self.phrase).removeprefix("the ")
        if not phrase:
            raise GapError("The phrase is empty.", "Name a thing.")
        attributes, noun = split_attributes(phrase)
        # A listed class such as "plastic bag" is one name, though it starts with an attribute.
        if phrase in workspace.vocabulary.things:
            attributes, noun = [], phrase
        try:
            subject = (
                phrase if workspace.names.by_id(phrase) else _search(attributes, noun, workspace)
            )
        except ModelError as error:
            raise GapError(
                f"The images could not be searched for '{phrase}'. {error}",
                "Start a perception node, or check the `models` settings, and ask again.",
            ) from error
        result = Detect(query=subject).run(workspace)
        workspace.groups[self.phrase] = workspace.groups[subject]
        if (
            result.chosen
            or result.details["doubtful"]
            or subject not in workspace.scene.word_searches
        ):
            return result
        if workspace.scene.word_searches[subject].lead:
            return result
        suggestion = where_to_look(workspace)
        if not suggestion:
            return result
        mitigation = f"{result.details['mitigation']} {suggestion}"
        return replace(result, details=result.details | {"mitigation": mitigation})


def _search(attributes: list[str], noun: str, workspace: Workspace) -> str:
    """Search for the class, check its objects for the attributes, and return the name to detect."""
    names = workspace.names
    kind = None if noun in workspace.vocabulary.things else names.kind_of(noun)
    class_name = kind[1] if kind else names.class_of(noun) or english.singular(noun)
    is_new = not searched_count(class_name, names) and not names.members(class_name)
    if is_new or is_worth_searching(class_name, names):
        workspace.use_scene(workspace.archive().find(class_name, workspace.must_stop))
    noun = kind[0] if kind else class_name
    # In each contest, the classifier compares the first phrase with the others.
    contests = [
        [f"{word} {noun}" for word in (attribute, *alternatives_to(attribute))]
        for attribute in attributes
    ]
    if kind:
        siblings = [
            other for other in workspace.vocabulary.object_class(class_name).kinds if other != noun
        ]
        contests.append([noun, f"ordinary {class_name}", *siblings])
    if not contests:
        return class_name
    description, archive = " ".join([*attributes, noun]), workspace.archive()
    members = [item for item in workspace.names.members(class_name) if item.is_present]
    imported = [item.object_id for item in members if item.source == "import"]
    if imported:
        raise GapError(
            f"{imported[0]} was imported, so no image shows whether it is a {description}.",
            "Name the object by its id.",
        )
    if not members:
        return class_name
    unchecked = [item for item in members if description not in item.also_called]
    fits = {item.object_id: archive.fit(item, contests) for item in unchecked}
    workspace.use_scene(archive.note_fits(description, fits))
    return description
