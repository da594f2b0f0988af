"""Describing what the judge thinks an object is."""

from s_agent_ros.memory.scene.objects import SceneObject

_GUESSES_NAMED = 3


def guesses_text(item: SceneObject) -> str:
    """Return the likeliest labels other than the object's class, as in 'crate 0.31, box 0.12'."""
    guesses = sorted(item.label_probabilities.items(), key=lambda guess: -guess[1])
    others = [f"{label} {value:.2f}" for label, value in guesses if label != item.class_name]
    return ", ".join(others[:_GUESSES_NAMED])
