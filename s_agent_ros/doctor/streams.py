"""Checks that need no pixels: rates, stamps, calibration and TF."""

from collections.abc import Iterator, Mapping

import numpy as np

from s_agent_ros.doctor.finding import Finding
from s_agent_ros.sensors import assembler
from s_agent_ros.sensors.camera_stream import CameraStream
from s_agent_ros.sensors.config import InputConfig
from s_agent_ros.sensors.frame import NS_PER_S
from s_agent_ros.sensors.presets import PRESETS
from s_agent_ros.sensors.topics import CameraTopics

_RATE_WINDOW_NS, _SILENT_AFTER_NS = 10 * NS_PER_S, 5 * NS_PER_S
_SLOW_HZ = 1.0
_NOTICEABLE_SKEW_S = 0.025
_OTHER_CLOCK_S = 3600
_TOLERABLE_DROP_SHARE = 0.2
_DROP_FIXES = {
    assembler.NO_POSE: "Publish TF for the whole time, on the images' clock.",
    assembler.NO_DEPTH: "Publish depth as often as colour, or raise input.max_pair_gap_s.",
    assembler.NO_CALIBRATION: "Publish the colour camera's CameraInfo.",
    assembler.STALE_STAMP: "Have the driver stamp each image with the time of its capture.",
    assembler.CLOCK_RESET: "Nothing is to be done if a bag loops or a simulator is reset.",
}


def check_streams(stream: CameraStream, config: InputConfig, now_ns: int = 0) -> list[Finding]:
    """`now_ns` is on the clock of receipt. Without it, a topic that has stopped is no fault."""
    if (topics := stream.topics) is None:
        return []
    findings = [_rates(stream, topics, config, now_ns), _intrinsics(stream, topics)]
    if stream.traffic["color"].count:
        findings += [*_tf_path(stream, config), _clock(stream, config)]
        if topics.depth and stream.traffic["depth"].count:
            findings += [_skew(stream, config), _alignment(stream, topics, config)]
    return findings


def check_drops(drops: Mapping[str, int], used_count: int) -> Iterator[Finding]:
    total = used_count + sum(drops.values())
    if used_count:
        yield Finding("frames", "ok", f"{used_count} of {total} are usable.")
    elif not total:
        yield Finding("frames", "error", "None was assembled.", "Mend what is listed above.")
    for reason, count in drops.items():
        if count > _TOLERABLE_DROP_SHARE * total or not used_count:
            message = f"{count} of {total} were dropped: {reason}. {_DROP_FIXES.get(reason, '')}"
            yield Finding.of_fault("frames", message.strip(), "warning" if used_count else "error")


def _rates(stream: CameraStream, topics: CameraTopics, config: InputConfig, now_ns: int) -> Finding:
    images = {topics.color: stream.traffic["color"]}
    images |= {topics.depth: stream.traffic["depth"]} if topics.depth else {}
    silent = [
        topic
        for topic, traffic in images.items()
        if not traffic.count or traffic.received_ns[-1] < now_ns - _SILENT_AFTER_NS
    ]
    if silent:
        advice = PRESETS[config.camera].advice
        fix = f"Check that the driver streams it, and that large messages get here. {advice}"
        return Finding("rates", "error", f"Nothing arrives on {' or '.join(silent)}.", fix.strip())
    if fault := next((it.fault for it in images.values() if it.fault), None):
        return Finding.of_fault("rates", fault)
    color_hz, *depth_hz = (it.rate_hz(now_ns - _RATE_WINDOW_NS) for it in images.values())
    of_depth = "".join(f" and depth at {it:.1f} Hz" for it in depth_hz)
    text = f"Colour comes at {color_hz:.1f} Hz{of_depth}."
    if 0 < min([color_hz, *depth_hz]) < _SLOW_HZ:
        return Finding("rates", "warning", text, "Raise the frame rate, or move slowly.")
    return Finding("rates", "ok", text)


def _intrinsics(stream: CameraStream, topics: CameraTopics) -> Finding:
    calibration, fault = stream.assembler.calibration, stream.traffic["camera_info"].fault
    if fault:
        return Finding.of_fault("intrinsics", fault, "warning" if calibration else "error")
    if calibration is None:
        where = f"arrives on {topics.camera_info}" if topics.camera_info else "topic was found"
        fix = "Publish it, name it in input.camera_info_topic, or give a replay --intrinsics."
        return Finding("intrinsics", "error", f"No CameraInfo {where}.", fix)
    camera = calibration.intrinsics
    across_deg = 2 * np.degrees(np.arctan(camera.width / 2 / camera.fx))
    lens = "its distortion is undone" if calibration.distortion else "no distortion"
    return Finding(
        "intrinsics",
        "ok",
        f"{camera.width} x {camera.height}, fx {camera.fx:.1f}, {across_deg:.0f}° across, {lens}.",
    )


def _camera_and_fixed_frame(stream: CameraStream) -> tuple[str, str]:
    camera = stream.assembler.camera_frame(stream.traffic["color"].frame_id)
    fixed = stream.assembler.fixed_frame or stream.assembler.transforms.fixed_frame_of(camera)
    return camera, fixed or ""


def _tf_path(stream: CameraStream, config: InputConfig) -> Iterator[Finding]:
    transforms, (camera, fixed) = stream.assembler.transforms, _camera_and_fixed_frame(stream)
    if fault := stream.traffic["tf"].fault or stream.traffic["tf_static"].fault:
        yield Finding("TF path", "warning", fault, "Mend the node that publishes that.")
    if not (fixed and transforms.connects(camera, fixed)):
        yield Finding.of_fault("TF path", transforms.describe_break(camera, fixed))
        return
    chain = transforms.ancestry(camera)
    text = " > ".join((chain[: chain.index(fixed) + 1] if fixed in chain else chain)[::-1]) + "."
    links = transforms.moving_links(camera, fixed)
    gaps_s = {it: np.diff(links[it]).max(initial=0) / NS_PER_S for it in links}
    if not links:
        fix = "Publish odometry if the camera moves: an object needs views from several places."
        yield Finding("TF path", "warning", f"{text} All of it is static.", fix)
    elif gaps_s[child := max(gaps_s, key=gaps_s.__getitem__)] > config.max_tf_gap_s:
        text += f" The link to '{child}' has gaps of up to {gaps_s[child]:.1f} s."
        fix = "Publish it more often, or raise input.max_tf_gap_s."
        yield Finding("TF path", "warning", text, fix)
    else:
        yield Finding("TF path", "ok", text)


def _clock(stream: CameraStream, config: InputConfig) -> Finding:
    color = stream.traffic["color"]
    steps_ns = np.diff(color.stamps_ns)
    if steps_ns.size > 1 and np.mean(steps_ns == 0) > 0.5:
        text = f"The images' stamps stand still, at {color.stamps_ns[-1] / NS_PER_S:.3f} s."
        fix = "Have the driver stamp them. If it has use_sim_time, publish /clock."
        return Finding("clock", "error", text, fix)
    links = stream.assembler.transforms.moving_links(*_camera_and_fixed_frame(stream))
    image_ns = color.stamps_ns[-1]
    for child, stamps_ns in links.items():
        behind_s, ahead_s = ((it - image_ns) / NS_PER_S for it in (stamps_ns[-1], stamps_ns[0]))
        if -behind_s > config.pose_wait_s or ahead_s > 1:
            side = "behind" if behind_s < 0 else "ahead of"
            return Finding(
                "clock",
                "error",
                f"TF for '{child}' is {abs(behind_s):.1f} s {side} the latest image.",
                "Check that it is still published. Give the driver and TF the same use_sim_time, "
                "synchronise their hosts' clocks, or raise input.pose_wait_s if TF is only late.",
            )
    text = "Images and TF are on one clock." if links else "The images' stamps advance."
    if abs(color.age_s) > _OTHER_CLOCK_S:
        text += " It is not the wall clock, as with a simulator or a bag, which does no harm."
    if jump_count := np.count_nonzero(steps_ns < -NS_PER_S):
        text += f" Jumps back, as when a bag loops: {jump_count}."
    return Finding("clock", "ok", text)


def _skew(stream: CameraStream, config: InputConfig) -> Finding:
    color_ns, depth_ns = (np.array(stream.traffic[it].stamps_ns) for it in ("color", "depth"))
    gaps_s = np.abs(color_ns[:, None] - depth_ns) / NS_PER_S
    # The slower stream's images are the ones that each have a partner.
    skew_s = min(float(np.median(gaps_s.min(axis=axis))) for axis in (0, 1))
    text = f"Colour and depth are stamped {1000 * skew_s:.0f} ms apart."
    if skew_s > config.max_pair_gap_s:
        fix = "Have the driver synchronise them, or raise input.max_pair_gap_s above that."
        return Finding("stamp skew", "error", text, fix)
    if skew_s > _NOTICEABLE_SKEW_S:
        fix = "Have the driver synchronise them, or turn the camera slowly."
        return Finding("stamp skew", "warning", text, fix)
    return Finding("stamp skew", "ok", text)


def _alignment(stream: CameraStream, topics: CameraTopics, config: InputConfig) -> Finding:
    camera = stream.traffic["color"].frame_id
    sensor = stream.traffic["depth"].frame_id or camera
    if sensor == camera:
        return Finding("alignment", "ok", f"Depth and colour share the frame '{camera}'.")
    text = f"Depth is in the frame '{sensor}' and colour in '{camera}'"
    aligned = f"or have the driver align depth to colour. {PRESETS[config.camera].advice}".strip()
    own = stream.assembler.depth_calibration
    if not own or not (config.depth_info_topic or own.frame_id in ("", sensor)):
        text += f", and depth has no CameraInfo. {stream.traffic['depth_info'].fault}"
        return Finding("alignment", "error", text.strip(), f"Set input.depth_info_topic, {aligned}")
    if not stream.assembler.transforms.connects(camera, sensor):
        text += ", which TF does not link."
        return Finding("alignment", "error", text, f"Add the driver's /tf_static, {aligned}")
    return Finding("alignment", "ok", f"{text}; it is registered by TF and {topics.depth_info}.")
