"""A flight's rehearsal, simulated again from its record."""

from glas.errors import InputError
from glas.onboard.policy.storage import Policy, load_policy
from glas.sim.controllers import simulate
from glas.sim.run import FLOWN, Run


def rehearsal_of(flight: Run, policy: Policy | None = None) -> Run:
    """Simulate a flight's course, from where its drones stood and with the margins that they kept.

    Args:
        policy: The one that flew; by default, the shipped one.
    """
    if flight.controller != FLOWN:
        raise InputError("only a flight has a rehearsal; give a run that `glas fly` saved")
    policy = (policy or load_policy()).for_vehicle(flight.scenario.settings.vehicle)
    if policy.digest != flight.policy:
        raise InputError(
            f"the drones flew policy {flight.policy[:8]}, not {policy.digest[:8]}; "
            "name its file in --policy"
        )
    motion = flight.motion
    return simulate(
        flight.scenario, policy, dynamics=motion.dynamics, dt=motion.dt, seed=flight.seed
    )
