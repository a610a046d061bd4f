"""Overlays, runs side by side, charts against time, and the options of figures."""

import io
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import imageio_ffmpeg
import numpy as np
import pytest
from pictures import BLUE, NAME, logged, passing, patch_of
from PIL import Image
from selenium.webdriver import Keys

import glas
from glas.viz import signals
from glas.viz.scene import THEME, Scene
from glas.viz.signals import signal


def texts_of(path):
    return [text.strip() for text in ElementTree.parse(path).getroot().itertext()]


def test_signals_are_those_worked_by_hand():
    scene = Scene(passing())
    speed, separation = signal(scene, "speed"), signal(scene, "separation")
    np.testing.assert_allclose(speed.lines[:, 7], (0.5, 0.25))
    np.testing.assert_allclose(separation.lines[:, [0, 40]], [(10**0.5, 1)] * 2)
    assert (speed.bound, separation.bound) == (0.5, 0.3)
    assert signal(Scene(passing(dimensions=3)), "separation").lines[0, 40] == pytest.approx(0.5)
    assert signal(scene, "tracking") is None

    tracking = signal(Scene(logged(passing()), window=(-1, 2)), "tracking")
    np.testing.assert_allclose(tracking.time[[0, -1]], (-1, 2))
    np.testing.assert_allclose(tracking.lines[:, [0, -1]], [(0.05, np.nan), (0, 0)])


def test_thinning_a_signal_keeps_its_worst_moment(monkeypatch):
    monkeypatch.setattr(signals, "MAX_SAMPLES", 4)
    monkeypatch.setattr(signals, "MAX_LINES", 1)
    run = passing()
    run.velocity[17, 1] = 3, 4
    np.testing.assert_allclose(signal(Scene(run), "speed").lines, [(0.5, 5, 0.5, 0.5)])


def test_a_figure_takes_its_title_size_view_and_window(cli):
    passing().save("a.npz")
    options = "--size", "10.16 x 7.62 cm", "--from", 1, "--to", 2, "--title", ""
    assert cli("view", "a.npz", *options, "--plot", "a.png")[0] == 0
    with Image.open("a.png") as image:
        assert image.size == (800, 600)
        floor, robot = patch_of(image, THEME["floor"], 0), patch_of(image, BLUE, 0)
    left, right = np.quantile(floor[:, 0], (0.002, 0.998))
    assert 5 * (np.median(robot[:, 0]) - left) / (right - left) == pytest.approx(2, abs=0.05)

    glas.plot(passing(dimensions=3), "a.svg", title=NAME, view=["front", "separation"])
    texts = set(texts_of("a.svg"))
    assert {NAME, "y [m]", "z [m]", "separation", "contact 0.3"} <= texts
    assert not {"x [m]", "speed"} & texts


def test_runs_go_side_by_side_under_their_names_in_stills_and_films(cli):
    passing().save("a.npz")
    logged(passing(0.2)).save("b.npz")
    status, output, _ = cli("view", "a.npz", "b.npz", "--charts", "--plot", "both.svg")
    assert (status, output.count("2 of 2 robots arrived")) == (0, 2)
    texts = texts_of("both.svg")
    assert [text[:4] for text in texts if "arrived" in text] == ["a: 2", "b: 2"]
    assert (texts.count("top speed 0.5"), texts.count("not recorded")) == (2, 1)

    options = "--over", "b.npz", "--view", "top,speed", "--size", "5.01x3.33", "--to", 0.1
    assert cli("view", "a.npz", "b.npz", *options, "--plot", "both.mp4")[0] == 0
    assert imageio_ffmpeg.count_frames_and_secs("both.mp4")[0] == 4 + 30


def test_a_page_overlays_charts_and_plays_a_take_off(page, tmp_path):
    flight, other, path = logged(passing()), passing(0.4), tmp_path / "run.html"
    glas.plot(flight, path, over=other, labels=["a", NAME], charts=True, window=(-1, 3))
    page.browser.get(path.as_uri())
    page.await_text("clock", "-1.00 s")
    assert page.browser.find_elements("id", "bold") == []
    page["robot"].send_keys("0")
    page.await_text("place", "At (0.75, 1.00) m.")
    speed, _, tracking = page.browser.find_elements("css selector", "#plots > div")
    assert page.ask("return arguments[0].data[0].y[0]", tracking) == pytest.approx(0.05)
    opacities = page.ask("return arguments[0].data.map(line => line.opacity)", speed)
    assert opacities == [1, 0.15, None, None]

    page.scrub(Keys.ARROW_RIGHT * 30, "2.00 s")
    np.testing.assert_allclose(page.trace("ghosts"), [(2, 1.4), (3.5, 2)], atol=1e-6)
    chart = Image.open(io.BytesIO(speed.screenshot_as_png))
    cursor = np.bincount(patch_of(chart, THEME["text"], 0)[:, 0]).argmax()
    page.point_at([(speed.location["x"] + cursor + 1, speed.location["y"] + 50)])
    page.scrub(Keys.END, "3.00 s")
    page.click()
    page.await_text("clock", "2.00 s")


def test_pages_side_by_side_share_one_clock(page, tmp_path):
    named = replace(passing(), controller="<script></script>" + NAME)
    glas.plot([named, passing(0.4)], tmp_path / "both.html")
    page.browser.get((tmp_path / "both.html").as_uri())
    for frame in (1, 0):
        page.browser.switch_to.default_content()
        page.browser.switch_to.frame(frame)
        page.await_text("clock", "0.00 s")
    assert page.browser.find_element("css selector", "header p").text.startswith(named.controller)
    page.scrub(Keys.ARROW_RIGHT * 5, "0.50 s")
    page.browser.switch_to.default_content()
    page.browser.switch_to.frame(1)
    page.await_text("clock", "0.50 s")


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("--view sepration", "did you mean 'separation'"),
        ("--view side", "a planar run has no side"),
        ("--view tracking", "needs the log of a flight"),
        ("--from 4", "the run ends at 4 s"),
        ("--from 2 --to 1", "give a later time than 1"),
        ("--to nan", "give a later time"),
        ("--size 3,5", "write it as 3.5"),
        ("--size 4", "a page fills its window"),
        ("--size 1920x1080 --plot a.png", "2 to 40 inches"),
        ("--size 4x2 --charts --plot a.png", "need a height of"),
        ("--label a --label b", "at most one for each run"),
        ("--over deep.npz", "planar and 3-D"),
        ("--rehearsal", "only a flight has a rehearsal"),
        ("--log-csv a.csv", "a.npz: this run has no flight log"),
        ("a.npz --csv a.csv", "is of one run"),
        ("--save-rehearsal a.npz", "is an input of this command"),
    ],
)
def test_bad_options_get_one_line_and_write_nothing(cli, line, advice):
    passing().save("a.npz")
    passing(dimensions=3).save("deep.npz")
    status, _, error = cli("view", "a.npz", *line.split())
    assert (status, error.count("\n")) == (2, 1)
    assert advice in error
    assert sorted(path.name for path in Path().iterdir()) == ["a.npz", "deep.npz"]
