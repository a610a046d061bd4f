"""What stops a flight, other than bad input."""


class FlightError(RuntimeError):
    """A check refused the flight, or it was cut short. The message has a line for each cause."""


def refuse(problems: list[str]) -> None:
    """Raise an error that lists the problems, if there are any."""
    if problems:
        raise FlightError("\n".join(problems))
