"""The onboard barrier as a torch function: the same kernel forward, its Jacobian backward."""

from typing import Any

import numpy as np
import torch

from glas.learning.samples import Sample, Samples, as_samples
from glas.onboard.barrier import Verdict, safe_command
from glas.portable import Vec, kernel
from glas.portable.vector import cross, dot, get_row, norm, set_row, shortened, unit


def through_barrier(proposals: torch.Tensor, samples: np.ndarray) -> torch.Tensor:
    """Return the safe commands (B, 3) [m/s] for proposals (B, 3) in the samples' situations."""
    return _Barrier.apply(proposals, samples)


class _Barrier(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, proposals: torch.Tensor, samples: np.ndarray) -> torch.Tensor:
        commands = np.empty((len(samples), 3), np.float32)
        jacobians = np.empty((len(samples), 3, 3), np.float32)
        _filter(as_samples(samples), proposals.detach().cpu().numpy(), commands, jacobians)
        context.jacobians = torch.from_numpy(jacobians).to(proposals)
        return torch.from_numpy(commands).to(proposals)

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None]:
        return (context.jacobians * gradients[0][:, None]).sum(dim=2), None


@kernel
def _across(change: Vec, direction: Vec) -> Vec:
    return change - direction * dot(direction, change)


@kernel
def _through_shortening(vector: Vec, limit: float, change: Vec) -> Vec:
    return (
        change if norm(vector) <= limit else _across(change, unit(vector)) * (limit / norm(vector))
    )


@kernel
def _response(sample: Sample, proposal: Vec, verdict: Verdict, change: Vec) -> Vec:
    """Return how the command changes with the proposal, stage by stage as in `safe_command`."""
    parameters, projection = sample.parameters, verdict.projection
    change = _through_shortening(proposal, parameters.max_speed, change)
    wanted = shortened(proposal, parameters.max_speed) - sample.velocity
    change = _through_shortening(wanted, parameters.max_change, change)

    # The projection slides along its active planes.
    normals = verdict.cushioned.normals
    if projection.active_count == 3 or verdict.scale == 0:
        return Vec(0.0, 0.0, 0.0)
    if projection.active_count == 2:
        line = unit(cross(normals[projection.active[0]], normals[projection.active[1]]))
        change = line * dot(line, change)
    elif projection.active_count == 1:
        change = _across(change, normals[projection.active[0]])

    # A scaled command stays on the surface that stopped it.
    if verdict.scale < 1:
        point = projection.point
        change -= point * (dot(verdict.binding, change) / dot(verdict.binding, point))
    return change * verdict.scale


@kernel
def _filter(
    samples: Samples, proposals: np.ndarray, commands: np.ndarray, jacobians: np.ndarray
) -> None:
    """Write each command (B, 3), and its change along each axis of the proposal (B, 3, 3)."""
    verdict = Verdict()
    for index in range(samples.count):
        sample, proposal = samples.items[index], get_row(proposals, index)
        command = safe_command(
            sample.parameters, sample.constraints, sample.velocity, proposal, verdict
        )
        set_row(commands, index, command)
        for axis in range(3):
            change = Vec(axis == 0, axis == 1, axis == 2)
            set_row(jacobians[index], axis, _response(sample, proposal, verdict, change))
