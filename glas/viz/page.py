"""Runs as one HTML file that needs no network. `viewer/` holds its markup and scripts."""

import base64
from typing import Any

import jinja2
import numpy as np
from numpy.typing import ArrayLike
from plotly.offline import get_plotlyjs

from glas.evaluation.failures import events_of
from glas.onboard.policy.observation import MAX_OBSTACLES, OBSTACLE_RANGE
from glas.viz.composition import Composition
from glas.viz.scene import THEME, Scene
from glas.viz.signals import QUANTITIES, Signal, signal
from glas.viz.solids import ball, body_rings, mesh, obstacle_rings
from glas.world.obstacles import Obstacle

PAGE_BYTES = 18_000_000  # of states; base64 makes them a third more
MAX_FRAMES = 10_000
MAX_UNASKED = 500_000  # samples times robots, up to which a page has charts without being asked
STAGE_COUNTS = 4000  # to top speed, in the int16 that holds a stage's velocity
SIDES = {2: 48, 3: 20}  # of a circle, by the number of dimensions
MESH_BUDGET = 3000  # triangles of all robots together; plotly rebuilds them for each frame


def render_page(composition: Composition, budget: int = PAGE_BYTES) -> str:
    """Return the page, with the runs thinned in time until their states fit a budget in bytes."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "viewer"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.globals |= {"composition": composition, "theme": THEME}
    scenes, page = composition.scenes, templates.get_template("page.html")
    share = budget // len(scenes)
    if len(scenes) == 1:
        data = _data(composition, scenes[0], share)
        return page.render(scene=scenes[0], data=data, plotly=get_plotlyjs())
    pages = [
        page.render(scene=each, data=_data(composition, each, share), plotly="") for each in scenes
    ]
    return templates.get_template("side_by_side.html").render(pages=pages, plotly=get_plotlyjs())


def _data(composition: Composition, scene: Scene, budget: int) -> dict[str, Any]:
    shown = {
        "theme": THEME,
        "window": (composition.begin, composition.end),
        "camera": next(iter(composition.views), "corner"),
        "linked": len(composition.scenes) > 1,
        "charts": _charts(composition, scene),
    }
    return _robots(scene) | _world(scene) | _states(scene, composition.underlay, budget) | shown


def _charts(composition: Composition, scene: Scene) -> list[dict[str, Any]]:
    """Return those that were asked for. Otherwise all, to open at will, if they are soon made."""

    def packed(found: Signal | None) -> dict[str, Any] | None:
        if not found:
            return None
        lines = [_packed(line) for line in found.lines]
        return {"time": _packed(found.time), "lines": lines, "bound": found.bound}

    charts = []
    is_small = scene.position[..., 0].size <= MAX_UNASKED
    for name in composition.charts or (QUANTITIES if is_small else ()):
        own, other = (packed(signal(each, name)) for each in (scene, composition.underlay))
        labels = {"label": QUANTITIES[name].label, "boundLabel": QUANTITIES[name].bound_label}
        if own or other:
            charts.append(labels | {"own": own, "other": other})
    return charts


def _packed(values: ArrayLike, kind: str = "float32") -> dict[str, str]:
    """Return numbers in the form that `recording.js` turns into a flat typed array."""
    with np.errstate(over="ignore"):  # a time of failure may be too far off for float32
        memory = np.asarray(values).astype(np.dtype(kind).newbyteorder("<")).tobytes()
    return {"dtype": kind, "base64": base64.b64encode(memory).decode()}


def _robots(scene: Scene) -> dict[str, Any]:
    scenario, settings, score = scene.scenario, scene.scenario.settings, scene.score
    parameters = scene.run.motion.parameters(scenario)
    return {
        "count": scenario.robot_count,
        "names": scene.names,
        "radius": settings.radius,
        "downwash": settings.downwash,
        "maxSpeed": settings.max_speed,
        "speedCap": parameters.max_speed,
        "sensingRadius": parameters.sensing_radius,
        "obstacleRange": OBSTACLE_RANGE * parameters.radius,
        "obstacleSlots": MAX_OBSTACLES,
        "learned": bool(scene.run.policy),
        "palette": scene.palette,
        "shades": _packed(scene.shades, "uint8"),
        "goals": _packed(scenario.goals),
        "stops": _packed(scene.stops),
        "stopOwners": _packed(scene.stop_owners, "int32"),
        "failsAt": _packed(scene.fails_at),
        "arrival": _packed(score.arrival),
        "succeeded": _packed(score.succeeded, "uint8"),
        "collidesAt": _packed(score.collision_time, "float64"),
        "events": {
            failure["robot"]: events
            for failure in score.failures()
            if (events := events_of(scenario, failure))
        },
    }


def _world(scene: Scene) -> dict[str, Any]:
    """Return the bounds, and shapes: as outlines in the plane, and as meshes in 3-D."""
    scenario, sides = scene.scenario, SIDES[scene.scenario.dimensions]
    shape = _outlines if scenario.dimensions == 2 else _mesh
    world = {
        "low": scenario.low.tolist(),
        "high": scenario.high.tolist(),
        "obstacles": shape(obstacle_rings(scenario, sides)),
        "bodies": [shape([rings]) for rings in body_rings(scenario, sides)],
        "shapes": _packed([_shape(obstacle) for obstacle in scenario.obstacles]),
        "bodyRadii": [body.radius for body in scenario.bodies],
    }
    if scenario.dimensions == 3:
        roundness = int(np.clip(np.sqrt(MESH_BUDGET / scenario.robot_count), 4, 16)) // 2 * 2
        world |= {"ball": _mesh([ball(sides)]), "robotBall": _mesh([ball(roundness)])}
    return world


def _shape(obstacle: Obstacle) -> list[float]:
    """Return the numbers from which `senses.js` finds an obstacle's nearest point."""
    shape = obstacle.shape()
    return [*shape.center[:], *shape.half[:], shape.cosine, shape.sine, shape.girth, shape.radius]


def _outlines(shapes: list[np.ndarray]) -> dict[str, Any]:
    rings = [ring for (ring,) in shapes]
    points, ends = np.concatenate([np.empty((0, 2)), *rings]), np.cumsum(list(map(len, rings)))
    return {"points": _packed(points), "ends": _packed(ends, "int32")}


def _mesh(solids: list[np.ndarray]) -> dict[str, Any]:
    vertices, triangles = mesh(solids)
    return {"points": _packed(vertices), "triangles": _packed(triangles, "int32")}


def _states(scene: Scene, underlay: Scene | None, budget: int) -> dict[str, Any]:
    """Return the frames, each with the trace of the tick that begins at it. The last has none."""
    time, trace, count = scene.time, scene.trace, scene.scenario.robot_count
    index = np.dtype(np.int16 if count <= 2**15 else np.int32)
    frame_bytes = 4 * (
        2 + scene.position[0].size * (2 if underlay else 1) + scene.bodies_at(time[:1]).size
    )
    if trace:
        frame_bytes += 2 * trace.stages[0].size + index.itemsize * trace.heard[0].size
    samples = scene.samples(min(budget // frame_bytes, MAX_FRAMES))
    states = {
        "stride": int(samples[1]),
        "times": _packed(time[samples], "float64"),
        "positions": _packed(scene.position[samples]),
        "underlay": underlay and _packed(underlay.robots_at(time[samples])),
        "endsAt": float(scene.run.time[-1]),
        "bodyPositions": _packed(scene.bodies_at(time[samples])),
    }
    if not trace:
        return states
    unit, ticks = scene.scenario.settings.max_speed / STAGE_COUNTS, samples[:-1]
    counts = np.nan_to_num(trace.stages[ticks].astype(np.float32) / unit, posinf=0, neginf=0)
    counts /= np.maximum(abs(counts).max(axis=-1, keepdims=True) / 32_000, 1)  # keeps directions
    return states | {
        "stageUnit": unit,
        "stages": _packed(counts.round(), "int16"),
        "heardSlots": trace.heard.shape[2],
        "heard": _packed(trace.heard[ticks], index.name),
    }
