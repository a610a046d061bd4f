"""What an experiment's report and tables say."""

import json
from html.parser import HTMLParser
from pathlib import Path

import pytest
from studies import SWAP, results


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts = [], [], []
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_the_report_stands_alone_lists_the_worst_run_first_and_keeps_text_as_text(cli):
    name = "=<script>$x_$ 森"
    Path("e.yaml").write_text(
        f"""
        name: "{name}"
        controllers: {{controller: guide, name: "{name}"}}
        scenarios: {{family: forest, name: "{name}", size: 4, robots: [1, 4]}}
        disturbances: {{"{name}": {{time_limit: 4}}}}
        seeds: [1, 2, 3]
        """,
        "utf-8",
    )
    assert cli("eval", "e.yaml", "--out", "out")[0] == 0
    page, rows = Page("out/report.html"), results()
    assert (page.tags.count("svg"), page.tags.count("script")) == (4, 0)
    assert all(link.startswith("#") for link in page.links)
    assert {name, "known map", "Success", "Stretch", "0.25"} <= set(page.texts)
    assert {rows[0][column] for column in ("controller", "set", "disturbance")} == {f"'{name}"}
    worst = min(rows, key=lambda row: (float(row["success"]), -float(row["stretch"])))
    assert next(text for text in page.texts if text.startswith("glas scenario")) == worst["replay"]


@pytest.mark.usefixtures("no_charts")
def test_tables_show_the_stretch_of_failed_robots_as_a_lower_bound(cli):
    Path("a.yaml").write_text(SWAP + "settings: {time_limit: 1}")
    line = "eval", "a.yaml", "--controller=guide", "--out=out"
    assert ">=1.000" in cli(*line)[1].split()
    assert ">=1.000" in Page("out/report.html").texts
    figures = json.loads(cli(*line, "--json")[1])["guide"]
    assert (figures["stretch"], figures["stretch_is_lower_bound"]) == (1, True)


def test_charts_are_written_as_a_pdf_with_a_page_for_each_set(cli):
    Path("e.yaml").write_text("""
        controllers: {controller: guide, name: "$x_$"}
        scenarios: [{family: forest, size: 4, robots: 2}, {family: circle, robots: 2}]
    """)
    line, charts = ("eval", "e.yaml", "--out", "out", "--pdf", "--jobs", 1), Path("out/charts.pdf")
    assert cli(*line)[0] == 0
    document = charts.read_bytes()
    assert document.count(b"/Type /Page ") == 2
    assert b"/FontFile2" in document
    assert (cli(*line)[0], charts.read_bytes()) == (0, document)
    charts.write_bytes(b"%PDF of my own")
    assert (cli(*line)[0], charts.read_bytes()) == (2, b"%PDF of my own")
