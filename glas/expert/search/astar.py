"""Space-time A* for one robot, among the reserved paths of the others.

A state is a control point in continuous space, the move that led to it, and a time. Moves fan out
from the direction of the shortest route, so paths take any angle. States that share a small cell
and a time are merged, as in hybrid A*. The cost is the last entry into the goal.
"""

import math

import numpy as np

from glas.expert.search.field import (
    DIRECT,
    Field,
    Slot,
    advance_along,
    best_corner,
    corner_beyond,
    hash_cell,
    length_via,
)
from glas.expert.search.schedule import (
    Schedule,
    Surroundings,
    clears_robot,
    gather_robots,
    gather_world,
    is_clear,
    new_surroundings,
)
from glas.expert.spline import Piece, set_piece
from glas.onboard.frame import Frame, align_frame
from glas.portable import Array, Record, Vec, allocate, kernel, pack, portable, record
from glas.portable.heap import Heap, heap_pop, heap_push, new_heap
from glas.portable.vector import get_row, nearest_on_segment, norm, set_row, shortened

MAX_STATES = 2**20
TABLE_SIZE = 2**18
CELL = 0.65  # of a full-speed move
FAN = [(1.0, angle) for angle in (12, 28, 50, 80, 125)] + [(0.5, 60)]  # speed share, degrees
STRAIGHT = [(0.0, 0.0, 0.0), (0.5, 0.0, 0.0), (-1.0, 0.0, 0.0)]
NOT_FOUND = -1
OUTSIDE = -1.0


@record
class State(Record):
    point: Vec  # control point `piece` + 1
    move: Vec  # from the control point before
    piece: int  # the next to be chosen
    parent: int
    corner: int  # that its route to the target first turns at
    entry: float  # when it last entered the goal [s], or OUTSIDE
    remaining: float  # to the target, if alone [s]
    slot: int  # in the table of cells


@record
class Query(Record):
    """One search's aim and effort."""

    field: Field
    salt: int  # tells this field's cached corners from those of others
    tolerance: float  # radius of the goal [m]
    rest_until: int  # a piece; the search ends at rest on the target, no sooner than this
    for_good: bool  # the target must also stay free ever after
    stride: float  # the longest move to aim for [m]
    cost_limit: float  # [s]
    greed: float  # how much the search favors depth over cost
    beam: int  # most expansions at any one time


@record
class Searcher(Record):
    """The memory of a search, reused from one to the next."""

    number: int  # of searches so far
    expansions: int  # over all of them
    move_count: int
    moves: Array[Vec]  # forward, left and up, in full-speed moves
    count: int
    states: Array[State]
    frontier: Heap
    cells: Array[Slot]  # the best priority of each cell and time
    corners: Array[Slot]  # the best corner of each cell and field
    widths: Array[int]  # expansions by piece
    around: Surroundings
    floor: float  # no arrival can be sooner than this [s]
    cost: float  # of the path found [s]
    farthest: int  # the expanded state that got farthest


def new_searcher(schedule: Schedule) -> Searcher:
    rolls = np.arange(2 if schedule.course.planar else 4) * (
        np.pi if schedule.course.planar else np.pi / 2
    )
    moves = STRAIGHT + [
        (
            share * math.cos(turn),
            share * math.sin(turn) * round(math.cos(roll)),
            share * math.sin(turn) * round(math.sin(roll)),
        )
        for share, turn in ((share, math.radians(angle)) for share, angle in FAN)
        for roll in rolls
    ]
    return Searcher(
        move_count=len(moves),
        moves=pack(Vec, moves),
        states=allocate(State, MAX_STATES),
        frontier=new_heap(MAX_STATES),
        cells=allocate(Slot, TABLE_SIZE),
        corners=allocate(Slot, TABLE_SIZE),
        widths=allocate(int, schedule.horizon + 1),
        around=new_surroundings(schedule),
    )


@portable
def _watch_target(schedule: Schedule, searcher: Searcher, query: Query) -> None:
    """Find when the last robot crosses the target, and the last that cannot be dodged there."""
    resting = Piece()
    resting.start = target = query.field.target
    around = searcher.around
    searcher.floor = 0.0
    for piece in range(min(schedule.makespan, schedule.horizon) if query.for_good else 0):
        gather_robots(schedule, piece, target, around)
        for index in range(around.count):
            other = around.pieces[index]
            if not clears_robot(schedule, resting, other):
                query.rest_until = max(query.rest_until, piece + 1)
                center = Vec(target.x, target.y, target.z * schedule.squash)
                if (
                    norm(nearest_on_segment(other.start - center, other.chord))
                    < schedule.spacing - 0.8 * query.tolerance
                ):
                    searcher.floor = float(piece + 1) * schedule.step


@kernel
def _corner_for(schedule: Schedule, searcher: Searcher, query: Query, state: State) -> int:
    code = hash_cell(query.salt << 32, state.point, CELL * schedule.speed * schedule.step)
    slot = searcher.corners[(code >> 32) % TABLE_SIZE]
    if slot.tag != (code & 0x7FFFFFFF) | 1:
        slot.tag = (code & 0x7FFFFFFF) | 1
        slot.value = best_corner(schedule.course, query.field, state.point, state.corner)
    return int(slot.value)


@kernel
def _state_code(schedule: Schedule, searcher: Searcher, query: Query, state: State) -> int:
    still = max(schedule.makespan, query.rest_until) + 1  # from then on, waiting changes nothing
    code = (searcher.number << 44) + (
        (min(state.piece, still) if state.entry < 0 else state.piece) << 24
    )
    if schedule.change * schedule.step < 0.95 * query.stride:  # too sluggish to stop in one piece
        code = hash_cell(code, state.move, CELL * schedule.change * schedule.step)
    return hash_cell(code, state.point, CELL * query.stride)


@portable
def _try_move(
    schedule: Schedule, searcher: Searcher, query: Query, parent: int, corner: int, move: Vec
) -> None:
    """Queue the state that a move leads to, if it is new, promising and safe."""
    origin = searcher.states[parent]
    state = searcher.states[searcher.count]
    target = query.field.target
    state.move = origin.move + shortened(move - origin.move, schedule.change * schedule.step)
    state.point = origin.point + state.move
    if norm(state.point - target) < 0.0002 * schedule.speed * schedule.step:
        state.point = target
    state.piece = origin.piece + 1
    state.parent = parent
    state.corner = corner

    now = float(state.piece) * schedule.step
    remaining = length_via(schedule.course, query.field, corner, state.point) / schedule.speed
    depth = query.tolerance - norm(target - state.point)
    state.remaining = remaining
    state.entry = OUTSIDE
    cost = now + max(remaining - query.tolerance / schedule.speed, 0.0)
    if depth >= 0.0:
        cost = origin.entry if origin.entry >= 0.0 else max(now - depth / schedule.speed, 0.0)
        state.entry = cost
    cost = max(cost, searcher.floor)
    if cost > query.cost_limit:
        return
    priority = cost + query.greed * (remaining - now)

    code = _state_code(schedule, searcher, query, state)
    state.slot = (code >> 32) & (TABLE_SIZE - 1)
    slot = searcher.cells[state.slot]
    if (
        slot.tag == code & 0x7FFFFFFF
        and slot.value <= priority + 0.001 * query.greed * schedule.step
    ):
        return
    piece = Piece()
    set_piece(piece, schedule.lag, origin.point - origin.move, origin.point, state.point)
    if is_clear(schedule, searcher.around, piece):
        slot.tag = code & 0x7FFFFFFF
        slot.value = priority
        heap_push(searcher.frontier, searcher.count, priority)
        searcher.count += 1


@portable
def _stopping_move(schedule: Schedule, distance: float) -> float:
    """Return the longest move [m] after which a robot can still stop within `distance`."""
    shed = schedule.change * schedule.step
    moves = float(math.floor(0.5 + math.sqrt(0.25 + 2.0 * distance / shed)))
    return distance / moves + 0.5 * shed * (moves - 1.0)


@portable
def _expand(schedule: Schedule, searcher: Searcher, query: Query, index: int) -> None:
    state = searcher.states[index]
    course = schedule.course
    stride = query.stride
    corner = _corner_for(schedule, searcher, query, state)
    gather_robots(schedule, state.piece, state.point, searcher.around)
    gather_world(schedule, state.point, searcher.around)

    to_go = length_via(course, query.field, corner, state.point)
    ahead = advance_along(
        course, query.field, corner, state.point, min(stride, _stopping_move(schedule, to_go))
    )
    beyond = corner_beyond(course, query.field, corner, state.point, stride)
    _try_move(schedule, searcher, query, index, beyond, ahead)
    frame = Frame()
    align_frame(frame, ahead)
    for choice in range(searcher.move_count):
        move = searcher.moves[choice] * stride
        move = frame.forward * move.x + frame.left * move.y + frame.up * move.z
        _try_move(schedule, searcher, query, index, beyond, move)


@portable
def _is_farther(schedule: Schedule, state: State, other: State) -> bool:
    """Compare by time survived, and once all others are still, by nearness to the target."""
    if min(state.piece, other.piece) > schedule.makespan:
        return state.remaining < other.remaining
    return state.piece > other.piece


@portable
def _search(schedule: Schedule, searcher: Searcher, query: Query) -> int:
    """Search from state 0. Return the index of the final state, or NOT_FOUND."""
    searcher.number += 1
    searcher.count = 1
    searcher.farthest = 0
    searcher.frontier.count = 0
    for piece in range(schedule.horizon):
        searcher.widths[piece] = 0
    _watch_target(schedule, searcher, query)
    heap_push(searcher.frontier, 0, -1e9)
    while searcher.frontier.count > 0 and searcher.count + searcher.move_count + 2 < MAX_STATES:
        index = heap_pop(searcher.frontier)
        state = searcher.states[index]
        at_rest = norm(state.move) < 0.0002 * schedule.speed * schedule.step
        if (
            index > 0
            and at_rest
            and norm(state.point - query.field.target) == 0.0
            and state.piece >= query.rest_until
        ):
            searcher.cost = state.entry
            return index
        superseded = searcher.cells[state.slot].value < searcher.frontier.keys[index] and index > 0
        if (
            not superseded
            and state.piece < schedule.horizon
            and searcher.widths[state.piece] < query.beam
        ):
            searcher.widths[state.piece] += 1
            searcher.expansions += 1
            if _is_farther(schedule, state, searcher.states[searcher.farthest]):
                searcher.farthest = index
            _expand(schedule, searcher, query, index)
    return NOT_FOUND


@kernel
def extend_path(
    schedule: Schedule, searcher: Searcher, query: Query, path: np.ndarray, known: int
) -> int:
    """Continue the first `known` points of `path` to the target. Return its new length, or 0."""
    root = searcher.states[0]
    root.point = get_row(path, known - 1)
    root.move = root.point - get_row(path, known - 2)
    root.piece, root.corner = known - 2, DIRECT
    inside = norm(query.field.target - root.point) <= query.tolerance
    root.entry = root.piece * schedule.step if inside else OUTSIDE
    index = _search(schedule, searcher, query)
    if index == NOT_FOUND:
        return 0
    length = searcher.states[index].piece + 2
    while index > 0:
        state = searcher.states[index]
        set_row(path, state.piece + 1, state.point)
        index = state.parent
    return length
