"""`s-agent eval --flats`."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from s_agent_ros.cli.evaluate.output import print_table
from s_agent_ros.cli.evaluate.rooms import read_seeds
from s_agent_ros.evaluation.flats.scores import FlatScores, score_flat
from s_agent_ros.evaluation.flats.seeded_flat import seeded_flat
from s_agent_ros.evaluation.flats.tour import map_flat
from s_agent_ros.settings import Settings
from s_agent_ros.support.terminal import echo


def eval_flats(seeds: str, folder: Path | None, settings: Settings, *, as_json: bool) -> None:
    """Map and score each seed's flat. A map that `folder` already holds is used as it is."""
    scores = {}
    with TemporaryDirectory() as scratch:
        for seed in read_seeds(seeds, "--flats"):
            flat, path = seeded_flat(seed), (folder or Path(scratch)) / f"flat_{seed}.db"
            if not path.exists():
                echo(f"Mapping flat {seed}.", err=True)
                # An interrupted run must not leave a part of a map under the final name.
                partial_path = Path(scratch, f"mapping_{seed}.db")
                map_flat(flat, partial_path, settings)
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(partial_path, path)
            scores[str(seed)] = score_flat(flat, path, settings)
    figures = {seed: flat_scores.figures() for seed, flat_scores in scores.items()}
    total = sum(scores.values(), FlatScores()).figures()
    if as_json:
        echo(json.dumps({"flats": figures, "total": total}))
        return
    columns = [*figures.values(), total]
    rows = [(name, *(str(column[name]) for column in columns)) for name in total]
    print_table(("", *figures, "total"), rows)
