// Speed, separation and tracking error against time, under the stage. A click on one goes there.

const CHART_MARGIN = { l: 48, r: 16, t: 20, b: 34 }; // pixels

class Chart {
  constructor({ label, boundLabel, own, other }, goTo) {
    this.box = element("plots").appendChild(document.createElement("div"));
    this.robotLines = own?.lines.length === run.count ? robots : [];
    const traces = (signal, line, name) =>
      (signal?.lines ?? []).map((y, robot) => ({ x: signal.time, y, name, line: line(robot) }));
    const color = (robot) => (this.robotLines.length ? colorOf(robot) : run.theme.sensed);
    const data = [
      ...traces(own, (robot) => ({ color: color(robot), width: 1.4 }), "own"),
      ...traces(other, () => ({ color: run.theme.faint, width: 1, dash: "3px,3px" }), "underlay"),
    ].map((trace) => ({ mode: "lines", ...trace }));
    const { bound } = own ?? other;
    const text = own && !this.robotLines.length ? `${label}, worst of ${run.count}` : label;
    const above = { xref: "paper", yanchor: "bottom", showarrow: false };
    const alarm = { color: run.theme.alarm };
    const rule = { type: "line", xref: "paper", x0: 0, x1: 1, y0: bound, y1: bound };
    const title = { text: "time [s]", standoff: 2 };
    const layout = {
      margin: { ...CHART_MARGIN, autoexpand: false },
      font: FONT,
      showlegend: false,
      xaxis: { range: run.window, title, showgrid: false, zeroline: false },
      yaxis: { rangemode: "tozero", gridcolor: run.theme.grid, zerolinecolor: run.theme.faint },
      shapes: [{ ...rule, line: { ...alarm, width: 1 } }],
      annotations: [
        { ...above, text, x: 0, y: 1, yref: "paper", font: { color: run.theme.text } },
        { ...above, text: `${boundLabel} ${+bound.toPrecision(3)}`, x: 1, y: bound, font: alarm },
      ],
    };
    const options = { staticPlot: true, responsive: true };
    this.plot = () => Plotly.newPlot(this.box, data, layout, options); // once it is on show
    this.cursor = document.createElement("hr");
    this.picked = null;
    this.box.onclick = ({ clientX }) => {
      const { left, width } = this.box.getBoundingClientRect();
      const share = (clientX - left - CHART_MARGIN.l) / (width - CHART_MARGIN.l - CHART_MARGIN.r);
      goTo(run.window[0] + share * (run.window[1] - run.window[0]));
    };
  }

  /** Move the cursor to a time [s], and fade all lines but the picked robot's. */
  async show(time, picked) {
    if (!this.box.data) {
      await this.plot();
      this.box.append(this.cursor);
    }
    const { l, r, t, b } = CHART_MARGIN;
    const share = clamp((time - run.window[0]) / (run.window[1] - run.window[0]), 0, 1);
    this.cursor.style.inset = `${t}px auto ${b}px calc(${l}px + ${share} * (100% - ${l + r}px))`;
    if (picked !== this.picked && this.robotLines.length) {
      const opacity = robots.map((robot) => (picked === null || robot === picked ? 1 : 0.15));
      await Plotly.restyle(this.box, { opacity }, this.robotLines);
    }
    this.picked = picked;
  }
}
