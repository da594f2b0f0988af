"""Saying in plain sentences what spoke for and against a label."""

from s_agent_ros.memory.labelling.evidence import Evidence
from s_agent_ros.memory.labelling.judge import mean_detector_scores, mean_log_odds, size_misfits
from s_agent_ros.vocabulary.vocabulary import ObjectClass

# A smaller misfit in size hardly moves the probability.
_NOTABLE_SIZE_MISFIT = 0.18


def reasons_for(label: str, evidence: Evidence, object_class: ObjectClass) -> list[str]:
    reasons = [_detector_reason(label, evidence)]
    inspection = evidence.inspection
    if inspection.missed_view_count:
        views = _counted(inspection.missed_view_count, "other view")
        reasons.append(f"The detector missed it in {views} of its place.")

    ranking = list(mean_log_odds(evidence.classifier_scores))
    if ranking:
        crops = _counted(len(evidence.classifier_scores), "crop")
        verb = "also chose" if ranking[0] == label else "preferred"
        reasons.append(f"The classifier {verb} '{ranking[0]}' in {crops}.")

    too_large, too_small = size_misfits(evidence, object_class)
    if max(too_large, too_small) > _NOTABLE_SIZE_MISFIT:
        reasons.append(f"It looks too {'large' if too_large else 'small'} for its class.")
    if object_class.frequency == "rare":
        reasons.append("Its class is rare, and so needs more evidence.")
    if evidence.is_estimated:
        reasons.append("Its depth was estimated, not measured.")
    if inspection.is_flush and object_class.solid:
        reasons.append("It is as flat as the wall around it, so it may be only a picture.")
    return reasons


def _detector_reason(label: str, evidence: Evidence) -> str:
    scores = mean_detector_scores(evidence.detector_scores)
    if not scores:
        return "Depth shows it, but the detector never fired on it."
    best, views = next(iter(scores)), _counted(len(evidence.detector_scores), "view")
    rival = "" if best == label else f", and '{best}' {scores[best]:.2f}"
    return f"Over {views}, the detector scored '{label}' {scores.get(label, 0):.2f}{rival}."


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
