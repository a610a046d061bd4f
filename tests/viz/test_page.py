"""The page plays, zooms and picks, in a real browser."""

import io
from dataclasses import replace

import numpy as np
import pytest
from pictures import BLUE, NAME
from PIL import Image
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from worlds import make

import glas
from glas.control.motion import Motion
from glas.sim.run import Trace
from glas.viz.composition import compose
from glas.viz.page import render_page
from glas.viz.scene import THEME, Scene


def test_the_page_scrubs_picks_zooms_and_plays(page, runs, tmp_path):
    run = runs[2]
    glas.plot(run, tmp_path / "run.html")
    page.open(tmp_path / "run.html")
    assert page.browser.find_element("tag name", "h1").text == NAME
    assert not len(page.trace("failed"))
    np.testing.assert_allclose(page.trace("stops"), [(2.2, 1.9)], atol=1e-6)
    body = np.median(page.find(THEME["body"], 0), axis=0)

    page.scrub(Keys.ARROW_RIGHT * 24, "1.20 s")
    np.testing.assert_allclose(page.trace("failed"), run.position[24, [2]], atol=1e-6)
    assert np.median(page.find(THEME["body"], 0), axis=0)[1] < body[1] - 20
    scene = Scene(run)
    page.point_at(robot := page.find(scene.palette[scene.shades[1]]))
    page.click()
    page.await_text("name", NAME)
    assert page.browser.find_elements("id", "bold") == []
    heard = [("a\\x00", NAME, "2")[other] for other in run.trace.heard[24, 1] if other >= 0]
    assert page["sensed"].text.endswith(f"Nearest heard: {heard[0]}, {heard[1]}.")
    reach = np.linalg.norm(page.trace("range")[:-1] - run.position[24, 1], axis=1)
    np.testing.assert_allclose(reach, run.motion.parameters(run.scenario).sensing_radius, 1e-5)
    names = ["Guide", "Network", "Coordination", "Barrier"]
    rows = [row for row in page["stages"].text.splitlines() if row.endswith(")")]
    for name, row, velocity in zip(names, rows, run.trace.stages[24, 1], strict=True):
        tail, tip = page.trace(name)
        np.testing.assert_allclose(tip - tail, velocity * 7 * 0.15 / 0.5, atol=2e-3)
        speed = float(row.removeprefix(name).split()[0])
        assert speed == pytest.approx(np.linalg.norm(velocity), abs=0.006)

    page["scrubber"].send_keys(Keys.ESCAPE)
    origin = ScrollOrigin.from_viewport(*map(int, np.median(robot, axis=0)))
    for _ in range(4):
        ActionChains(page.browser).scroll_from_origin(origin, 0, -100).perform()
    page.wait(lambda: len(page.find(scene.palette[scene.shades[1]])) > 1.6 * len(robot))
    zoomed = page.ask("return stage.layout.xaxis.range")
    page["play"].click()
    page.await_text("clock", "2.00 s")
    assert page["play"].text == "Play"
    assert page.ask("return stage.layout.xaxis.range") == pytest.approx(zoomed)


def test_the_page_shows_downwash_picks_and_orbits_in_3d(page, runs, tmp_path):
    run = runs[3]
    glas.plot(run, tmp_path / "run.html")
    page.open(tmp_path / "run.html")
    ellipsoids = page.trace("robots").reshape(3, -1, 3) - run.position[0][:, None]
    np.testing.assert_allclose(np.linalg.norm(ellipsoids / (0.15, 0.15, 0.3), axis=2), 1, 1e-4)

    page.point_at(page.wait(lambda: page.find(BLUE, 40).tolist()))
    page.click()
    page.await_text("name", "a\\x00")

    def eye():
        return complex(*page.ask("const {x, y} = stage.layout.scene.camera.eye; return [x, y]"))

    before, robot = eye(), np.median(page.find(BLUE, 40), axis=0)
    ActionChains(page.browser, 0).drag_and_drop_by_offset(page["stage"], 120, 0).perform()
    page.wait(lambda: np.median(page.find(BLUE, 40), axis=0)[0] > robot[0] + 30)
    origin = ScrollOrigin.from_element(page["stage"])
    ActionChains(page.browser).scroll_from_origin(origin, 0, -100).perform()
    page.wait(lambda: abs(eye()) < 0.95 * abs(before))
    page.scrub(Keys.END, "2.00 s")
    assert np.angle(eye() / before) == pytest.approx(-0.84, abs=0.01)
    assert page["name"].text == "a\\x00"
    assert page.trace("bodies").mean(axis=0) == pytest.approx((3.6, 1.0, 1.0), abs=1e-4)

    def room_fits():
        across = page.find(THEME["floor"], 0)[:, 0]
        return 0 < across.min() < 60 and 336 < across.max() < page["stage"].size["width"] - 1

    page.resize(700, 900)
    page.wait(lambda: page.ask("return stage._fullLayout.width") == page["stage"].size["width"])
    page.tool("Reset")
    page.wait(room_fits)


def test_rims_leave_nothing_behind(page, runs, tmp_path):
    glas.plot(replace(runs[2], trace=None), tmp_path / "run.html")
    page.open(tmp_path / "run.html")
    before = page["stage"].screenshot_as_png
    page["robot"].send_keys("1")
    page.wait(lambda: page["stage"].screenshot_as_png != before)
    page.scrub(Keys.END, "2.00 s")
    page.await_pixels(THEME["alarm"])
    page.press(Keys.ESCAPE)
    page.scrub(Keys.HOME, "0.00 s")
    page.wait(lambda: page["stage"].screenshot_as_png == before)


def test_a_robot_behind_an_obstacle_is_picked_up_to_its_edges(page, tmp_path):
    screen = glas.Obstacle(type="box", center=(2, 2, 1), size=(3, 0.1, 2))
    run = glas.simulate(make((4, 4, 2), [(0.9, 2.5, 0.7)], [(0.9, 2.5, 0.7)], [screen]))
    glas.plot(run, tmp_path / "run.html")
    page.open(tmp_path / "run.html")

    def bluish():
        shot = np.asarray(Image.open(io.BytesIO(page["stage"].screenshot_as_png)), int)
        pixels = np.argwhere(shot[..., 2] - shot[..., 0] > 60)[:, ::-1]
        return (pixels + list(page["stage"].location.values())).tolist()

    robot = np.array(page.wait(bluish))
    assert not len(page.find(BLUE, 20))  # all of it is seen through the screen
    top, bottom = robot[robot[:, 1].argsort()[[0, -1]]]
    for pixel, picked in ((top, True), (top - (0, 25), False), (bottom, True)):
        page.point_at([pixel])
        page.click()
        page.await_text("name", "robot 0" * picked)


def test_a_long_run_of_a_thousand_robots_is_thinned_to_fit(page, tmp_path):
    starts = np.indices((40, 25)).reshape(2, -1).T + 0.5
    time = np.arange(102) * 0.05
    position = starts + time[:, None, None] * (0.1, 0)
    scenario = make((42, 25), starts, position[-1])
    trace = Trace(np.ones((101, 1000, 4, 2), "f2"), np.full((101, 1000, 6), -1))
    run = glas.Run(scenario, Motion(), "script", 0, time, position, position, trace=trace)
    bare, thinned = (render_page(compose(run), budget) for budget in (0, 1_000_000))
    assert 500_000 < len(thinned) - len(bare) < 1_000_000 * 4 / 3

    (tmp_path / "run.html").write_text(thinned, encoding="utf-8")
    page.open(tmp_path / "run.html")
    page["robot"].send_keys("999")
    page.scrub(Keys.ARROW_RIGHT, "0.20 s")
    page.scrub(Keys.END, "5.05 s")
    assert page["place"].text in ("At (40.00, 24.50) m.", "At (40.01, 24.50) m.")


def test_a_run_without_a_trace_displays_in_a_notebook(page, runs, tmp_path):
    cell = replace(runs[2], trace=None)._repr_html_()
    (tmp_path / "notebook.html").write_text(f"<meta charset='utf-8'>{cell}", encoding="utf-8")
    page.browser.get((tmp_path / "notebook.html").as_uri())
    page.browser.switch_to.frame(0)
    page.await_text("clock", "0.00 s")
    page["robot"].send_keys("2")
    page.await_text("fate", "Fails at 1.0 s. Falls short of its goal.")
    assert page["remark"].text == "This run did not record them."
