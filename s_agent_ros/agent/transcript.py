"""An answer as text, in the transcript format of the S-Agent method."""

import json

from s_agent_ros.agent.answer import Answer, Step
from s_agent_ros.geometry.arrays import point_text

_MAX_CAPTION_CHARACTERS = 40


def format_answer(answer: Answer) -> str:
    """Format every step, followed by the Final Answer or the Gap."""
    return "\n\n".join([*map(_format_step, answer.steps), format_outcome(answer)])


def format_outcome(answer: Answer) -> str:
    """Format the Final Answer or the Gap, without the steps."""
    restated = [f"Understood as: {answer.understood_as}"] if answer.understood_as else []
    if answer.status == "gap":
        return "\n".join([f"Gap: {answer.gap}", f"Mitigation: {answer.mitigation}", *restated])
    lines = [f"Final Answer: {answer.text}", "Evidence:"]
    lines += [
        f"- {item.class_name} (id: {item.object_id}) center_3d = {point_text(item.center_3d)}, "
        f"source = {item.source}"
        for item in answer.evidence
    ]
    observer = answer.observer
    if observer:
        lines.append(
            f"- Observer: stand_at = {point_text(observer.stand_at)}, "
            f"face_toward = {point_text(observer.face_toward)}, "
            f"up_vector = {point_text(observer.up_vector)}"
        )
    if answer.goal:
        quaternion = ", ".join(f"{part:.3f}" for part in answer.goal.quaternion_xyzw)
        lines.append(f"- Goal: {point_text(answer.goal.position)}, quaternion = ({quaternion})")
        lines.append(f"- Route: {' > '.join(map(point_text, answer.route))}")
    lines += [
        f"- Relation: {answer.relation}",
        f"Confidence: {answer.confidence}",
        f"Assumptions: {' '.join(answer.assumptions) or 'none'}",
        *restated,
    ]
    return "\n".join(lines)


def format_value(answer: Answer) -> str:
    """Format the value and its unit as a short caption for a drawing."""
    value = answer.value
    if isinstance(value, bool):
        value = "yes" if value else "no"
    elif isinstance(value, float):
        value = f"{value:.2f}".rstrip("0").rstrip(".")
    elif isinstance(value, list):
        value = ", ".join(map(str, value))
    return f"{value} {answer.unit or ''}".strip()[:_MAX_CAPTION_CHARACTERS]


def _format_step(step: Step) -> str:
    arguments = json.dumps(step.tool_call.arguments, ensure_ascii=False)
    outcome = f"Failure: {step.failure_note}" if step.failure_note else f"Result: {step.conclusion}"
    return (
        f"Step {step.step}\n"
        f"Thought: {step.thought}\n"
        f"Tool call: {step.tool_call.name} {arguments}\n"
        f"Expected evidence: {step.expected_evidence}\n"
        f"{outcome}"
    )
