"""Runs and flight logs as CSV."""

import csv
from dataclasses import replace
from pathlib import Path

from pictures import logged, passing


def rows_of(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_states_and_logs_are_exported_with_names_as_text(cli):
    run = logged(passing())
    names = '=HYPERLINK("x")', "森, two"
    replace(run, scenario=replace(run.scenario, robot_names=names)).save("run.npz")
    assert cli("view", "run.npz", "--csv", "states.csv", "--log-csv", "log.csv")[0] == 0
    assert not Path("run.html").exists()

    states, log = rows_of("states.csv"), rows_of("log.csv")
    assert (len(states), len(log)) == (2 * 41, 2 * 71)
    assert list(states[0]) == ["time", "robot", "name", "x", "y", "vx", "vy"]
    assert list(states[7].values()) == ["0.3", "1", "森, two", "3.925", "2", "-0.25", "0"]
    assert states[0]["name"] == log[0]["name"] == "'" + names[0]
    assert [log[0][key] for key in ("time", "position_x", "reference_x")] == ["-2", "0.5", "0.53"]
    assert (log[-2]["position_x"], log[-2]["attitude_w"]) == ("", "0")


def test_only_a_table_of_the_same_columns_is_replaced(cli):
    passing().save("run.npz")
    line = "view", "run.npz", "--csv", "states.csv"
    assert cli(*line)[0] == cli(*line)[0] == 0
    Path("states.csv").write_text(mine := "time,robot,name,x,y,vx,vy,notes\n")
    assert (cli(*line)[0], Path("states.csv").read_text()) == (2, mine)
    assert cli(*line, "--force")[0] == 0
