"""The questions "Is there a ...?" that an inventory settles, and the figures of their answers."""

from collections.abc import Sequence

from s_agent_ros.evaluation.inventory.labels import Inventory
from s_agent_ros.evaluation.questions import QuestionCase
from s_agent_ros.evaluation.scoring import ScoredAnswer
from s_agent_ros.evaluation.share import Share
from s_agent_ros.vocabulary.vocabulary import Vocabulary


def presence_cases(inventory: Inventory, place: str, vocabulary: Vocabulary) -> list[QuestionCase]:
    """Return one question for each class that has a required label, and each absent class."""
    truths = [(label.class_name, True) for label in inventory.labels if not label.optional]
    truths += [(name, False) for name in inventory.absent]
    cases: dict[str, QuestionCase] = {}
    for name, is_there in truths:
        question = f"Is there {'an' if name[0] in 'aeiou' else 'a'} {name}?"
        kind = "present" if is_there else "absent"
        case = QuestionCase(question=question, answer=is_there, kind=kind)
        cases.setdefault(vocabulary.canonical(name), case.model_copy(update={"scene": place}))
    return list(cases.values())


def presence_figures(results: Sequence[ScoredAnswer]) -> dict[str, Share]:
    figures = {}
    for kind in ("present", "absent"):
        answers = [result.answer for result in results if result.case.kind == kind]
        figures[f"{kind}_yes"] = Share.of(answer.value is True for answer in answers)
        figures[f"{kind}_no"] = Share.of(answer.value is False for answer in answers)
        figures[f"{kind}_gap"] = Share.of(answer.status == "gap" for answer in answers)
    answered = [result for result in results if result.answer.status == "answered"]
    for levels in (("medium", "high"), ("high",)):
        figures[f"wrong_at_{'_or_'.join(levels)}"] = Share.of(
            result.verdict == "wrong" for result in answered if result.answer.confidence in levels
        )
    return figures
