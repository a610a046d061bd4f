"""The torch model and the loss that it imitates with."""

import numpy as np
import torch

from glas.learning.imitation import imitation_loss
from glas.learning.model import DeepSet, to_batch
from glas.learning.samples import as_samples
from glas.onboard.policy.network import encode, network_correction, network_priority
from glas.portable.dense import Units


def test_the_torch_model_is_the_onboard_network(samples):
    torch.manual_seed(0)
    model = DeepSet()
    torch.nn.init.normal_(model["head"].weight)
    torch.nn.init.normal_(model["priority"].weight)
    weights, batch = model.to_policy({}, 0).weights(), to_batch(samples)
    items = as_samples(samples).items
    encoded, onboard, priorities = Units(), [], []
    for row in range(200):
        encode(weights[0], items[row].observation, encoded)
        onboard.append(network_correction(weights[0], items[row].observation.frame, encoded)[:])
        priorities.append(network_priority(weights[0], encoded))
    torch.testing.assert_close(model.outputs(batch)[1][:200], torch.tensor(priorities))
    expected = batch.guide[:200] + batch.gain[:200] * torch.tensor(onboard)
    expected[samples["parameters"]["planar"][:200].copy(), 2] = 0
    torch.testing.assert_close(model(batch)[:200], expected, atol=1e-5, rtol=0)
    reordered = batch._replace(
        neighbors=batch.neighbors.flip(1), neighbor_weights=batch.neighbor_weights.flip(1)
    )
    torch.testing.assert_close(model(reordered), model(batch), atol=1e-5, rtol=0)


def test_the_loss_picks_a_side_instead_of_standing_still(samples):
    sides = torch.tensor([[0.0, 0.5, 0.0]] * 60 + [[0.0, -0.5, 0.0]] * 40)
    batch = to_batch(samples[:100].copy())._replace(command=sides)
    choices = torch.linspace(-0.5, 0.5, 101)
    losses = [imitation_loss(torch.tensor([0, choice, 0]), batch) for choice in choices]
    assert choices[np.argmin(losses)] > 0.4  # the mean is 0.1
