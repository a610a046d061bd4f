"""glas train"""

import importlib.util
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, echo

from glas.cli import console, options
from glas.errors import InputError
from glas.outputs import check_output, sign, unless_signed, unless_weights

HELD_OUT = 200  # scenarios for the table; a third as many others steer training
ORIGINAL_STEPS = 10_000
CURVE = "curve.png"


@options.with_settings
def command(
    settings: options.Settings,
    paths: Annotated[
        list[str] | None,
        Argument(help="Your scenarios, or folders of them; by default, generated ones."),
    ] = None,
    out: Annotated[Path, Option(metavar="FILE", help="The policy.")] = Path("policy.safetensors"),
    start: Annotated[
        str | None, Option("--from", metavar="POLICY", help="Fine-tune a policy file, or `glas`.")
    ] = None,
    stage: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Run only this stage, such as dagger or evolution."),
    ] = None,
    config: Annotated[Path | None, Option(metavar="FILE", help="A recipe, as YAML.")] = None,
    quick: Annotated[bool, Option("--quick", help="A short recipe, of a minute or two.")] = False,
    demos: Annotated[
        Path | None, Option(metavar="DIR", help="Imitate these, in place of making new ones.")
    ] = None,
    work: Annotated[
        Path | None, Option(metavar="DIR", help="For checkpoints; by default, FILE.training.")
    ] = None,
    dynamics: options.AnyDynamics = None,
    vehicle: options.VehicleFile = None,
    dt: Annotated[float | None, Option(metavar="S", help="Seconds between ticks.")] = None,
    seed: Annotated[int | None, Option(metavar="N", min=0, help="0 by default.")] = None,
    device: Annotated[str, Option(metavar="NAME", help="For torch, such as cuda.")] = "cpu",
    jobs: options.Jobs = None,
    original: Annotated[
        bool, Option("--original", help="Train the published method, a baseline, on --demos.")
    ] = False,
    force: console.Force = False,
) -> None:
    """Train a policy. Repeat an interrupted command to resume it."""
    if not importlib.util.find_spec("torch"):
        raise InputError("training needs torch; install glas with its 'train' extra")
    from glas.learning.recipe import QUICK, make_recipe, read_layer
    from glas.world.formats import load, scenario_files

    inputs = [Path(start)] if start else []
    kind = unless_weights("original" if original else "policy")
    check_output(out, kind, force, [".safetensors"], inputs)
    if original:
        _train_original(demos, out, ORIGINAL_STEPS // (100 if quick else 1), seed or 0)
        return
    flags = {
        "courses": [str(source) for source in scenario_files(paths or [])] or None,
        "stages": stage or None,
        "settings": {name: value for name, value in settings.items() if value is not None},
        "dynamics": dynamics,
        "vehicle": vehicle and str(vehicle),
        "dt": dt,
        "seed": seed,
    }
    recipe = make_recipe(
        QUICK if quick else {},
        {"stages": ["reinforcement"]} if start else {},  # imitating again would undo what it knows
        read_layer(config) if config else {},
        {key: value for key, value in flags.items() if value is not None},
    )
    folder = work or out.with_suffix(".training")
    for name in recipe.stages:
        check_output(folder / f"{name}.safetensors", kind, force, inputs=inputs)
    check_output(folder / CURVE, unless_signed, force or not work)  # the default folder is ours
    for course in recipe.courses:
        console.note_left_out(load(course, None, **recipe.settings), "training")

    # These load torch, which is slow, so bad input is refused first.
    from glas.evaluation.holdout import Holdout, plot_learning
    from glas.learning.stage import TrainingContext
    from glas.learning.training import train
    from glas.onboard.policy.storage import SHIPPED, load_policy

    before = load_policy(SHIPPED if start == "glas" else start) if start else None
    held_out = HELD_OUT // (5 if quick else 1)
    holdout, logs = Holdout(recipe.curriculum(ideal=False), range(held_out)), {}

    def assessor(curriculum: Any) -> Callable[[Any], float]:
        validation = Holdout(curriculum, range(-held_out // 3, 0))
        return lambda policy: validation.judge(policy)["stretch"]

    table = {"before" if before else "before (guide)": holdout.judge(before)}
    with console.progress() as show:
        context = TrainingContext(recipe, folder, demos, device, jobs, show)
        for result in train(context, before, assessor):
            result.policy.save(folder / f"{result.name}.safetensors")
            logs[result.name] = result.log
            table[f"after {result.name}"] = holdout.judge(result.policy)
            plot_learning(logs, curve := folder / CURVE)
            sign(curve)
    result.policy.save(out)
    echo(console.table("held out", table))
    console.note(f"wrote {out} and {curve}")
    if before and result.policy.digest == before.digest:
        console.note(
            f"training found nothing better, so {out} has the same weights as {start}; "
            "give it more rounds with --config, or try another --seed"
        )


def _train_original(demos: Path | None, out: Path, steps: int, seed: int) -> None:
    from glas.baselines.original.training import train_original
    from glas.learning.demonstrations import find_shards

    if demos is None:
        raise InputError("--original needs --demos; `glas demos` makes them")
    with console.progress() as show:
        train_original(find_shards(demos), out, steps, seed, show)
    console.note(f"wrote {out}")
