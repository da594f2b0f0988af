"""From Frames to Observations: keyframes, detection, masks and lifting."""
