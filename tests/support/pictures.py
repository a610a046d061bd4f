"""Runs to draw, and ways to look at the result."""

import io
from dataclasses import replace

import numpy as np
from PIL import Image, ImageColor
from selenium.webdriver import ActionChains
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.support.wait import WebDriverWait
from worlds import make

import glas
from glas.control.motion import Motion
from glas.sim.flight_log import COMPONENTS, FlightLog

NAME = '</script><b id="bold">$x^$ & {{ 7 }}'
BLUE = "#2563eb"  # the first of the palette; in `busy`, robot 0's


def busy(dimensions):
    """Three robots for 2 s, with every kind of obstacle, a body, a stop and a failure."""

    def cut(*values):
        return values[:dimensions]

    obstacles = [
        glas.Obstacle(type="box", center=cut(2.5, 3.4, 0.5), size=cut(0.8, 0.4, 1), angle=0.4),
        glas.Obstacle(type="sphere", center=cut(3.4, 2.6, 1), size=(0.3,)),
        glas.Obstacle(type="cylinder", center=cut(0.4, 3.6, 1), size=(0.2, 2)[: dimensions - 1]),
    ]
    starts = [cut(1, 0.6, 1), cut(1, 1.6, 1), cut(1, 2.6, 1)]
    goals = [cut(1.7, 0.6, 1), cut(3, 1.4, 1), cut(2.4, 2.6, 1)]
    scenario = replace(
        make(cut(4, 4, 2), starts, goals, obstacles, failures={2: 1.0}, time_limit=2),
        name=NAME,
        robot_names=("a\0", NAME, ""),
        stops=[[], [cut(2.2, 1.9, 1)], []],
        bodies=(glas.Body(path=((3.6, 0.4), (3.6, 1.8)), max_speed=0.3, radius=0.2),),
    )
    return glas.simulate(scenario)


def passing(aside=0.0, dimensions=2):
    """Two robots that pass at 0.5 and 0.25 m/s in 4 s, 1 m apart: in y, or in 3-D in height."""
    time = np.arange(41) / 10
    starts = np.array([(1, 1 + aside), (4, 2)] if dimensions == 2 else [(1, 1, 1), (4, 1, 2)])
    velocity = np.tile(np.array([(0.5, 0, 0), (-0.25, 0, 0)])[:, :dimensions], (41, 1, 1))
    position = starts + time[:, None, None] * velocity
    scenario = make((5, 3, 3)[:dimensions], starts, position[-1], downwash=2)
    return glas.Run(scenario, Motion(), "script", 0, time, position, velocity)


def logged(run):
    """A planar run with a log from -2 s to 5 s. Robot 0 is 5 cm off until 1 s, and then unheard."""
    time = np.arange(-20, 51) / 10
    shapes = {name: (len(axes),) for name, axes in COMPONENTS.items()}
    fields = {name: np.zeros((71, 2, *shapes.get(name, ()))) for name in FlightLog._fields[1:]}
    log = FlightLog(time, **fields)
    log.position[..., :2] = run.position[0] + 0.5 * time[:, None, None] * run.velocity[0]
    log.reference[:] = log.position + np.array([(0.03, 0.04, 0), (0, 0, 0)])
    log.position[31:, 0] = np.nan
    return replace(run, log=log)


def patch_of(image, color, within=12):
    """The pixels (K, 2), across and down, that are about a color."""
    difference = np.asarray(image.convert("RGB"), int) - ImageColor.getrgb(color)
    return np.argwhere(abs(difference).max(axis=2) <= within)[:, ::-1]


class Page:
    """The viewer in a browser, used as a person would."""

    def __init__(self, browser):
        self.browser, self.ask = browser, browser.execute_script

    def open(self, path):
        self.browser.get(path.as_uri())
        self.await_text("clock", "0.00 s")

    def __getitem__(self, name):
        return self.browser.find_element("id", name)

    def wait(self, condition):
        return WebDriverWait(self.browser, 60, 0.05).until(lambda _: condition())

    def await_text(self, name, text):
        self.wait(lambda: self[name].text == text)

    def scrub(self, key, clock):
        self["scrubber"].send_keys(key)
        self.await_text("clock", clock)

    def trace(self, name):
        script = "return stage.data.find(trace => trace.name == arguments[0])"
        trace = self.ask(script, name)
        return np.array([trace[axis] for axis in "xyz" if axis in trace], float).T

    def find(self, color, within=12):
        """The pixels of the stage that are about a color, in the window."""
        shot = Image.open(io.BytesIO(self["stage"].screenshot_as_png))
        return patch_of(shot, color, within) + list(self["stage"].location.values())

    def await_pixels(self, color, present=True):
        self.wait(lambda: (len(self.find(color, 2)) > 20) == present)

    def press(self, *keys):
        """Type wherever the focus is."""
        ActionChains(self.browser).send_keys(*keys).perform()

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def tool(self, title):
        ActionChains(self.browser, 0).move_to_element(self["stage"]).perform()
        self.browser.find_element("css selector", f".modebar [data-title^='{title}']").click()

    def point_at(self, pixels):
        actions = ActionBuilder(self.browser, duration=0)
        actions.pointer_action.move_to_location(*np.median(pixels, axis=0))
        actions.perform()

    def click(self):
        ActionChains(self.browser).click().perform()
