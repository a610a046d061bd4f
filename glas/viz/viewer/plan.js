// The view of a planar run. Whatever is numerous is drawn as a few SVG paths, because plotly
// redraws those several times faster than markers, and without a graphics card.

const MARGIN = { l: 48, r: 16, t: 16, b: 40 }; // pixels
const SMALLEST = 4; // pixels across a robot, however far out the zoom
const PNG_SCALE = 2; // of a downloaded picture, over the stage
const ROUND = 'stroke-linecap="round" stroke-linejoin="round"';

/** Return a shape of lines, each a list of points. page.css gives them round ends. */
function strokes(paths, color, width, style) {
  const spelled = ([x, y]) => `${Math.round(x * 1e5) / 1e5},${Math.round(y * 1e5) / 1e5}`;
  const path = paths.map((points) => `M${points.map(spelled).join("L")}`).join("");
  // Plotly never clears the layer "between", so a shape that has gone would stay on show there.
  return { type: "path", layer: "below", path, line: { color, width }, ...style };
}

const dots = (points, color, size, style) =>
  strokes(
    points.map((point) => [point, point]),
    color,
    size,
    style,
  );
const patches = (outlines, fillcolor, name) =>
  strokes(outlines, fillcolor, 0, { name, fillcolor, fillrule: "nonzero" });

/** Save the stage as a PNG. Plotly's own would lack page.css, and so every dot. */
async function download(stage) {
  const size = { width: stage.clientWidth, height: stage.clientHeight };
  const svg = await Plotly.toImage(stage, { format: "svg", imageDataOnly: true, ...size });
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(svg.replace("<svg", `<svg ${ROUND}`))}`;
  await image.decode();
  const [width, height] = [PNG_SCALE * size.width, PNG_SCALE * size.height];
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  canvas.getContext("2d").drawImage(image, 0, 0, width, height);
  const link = { href: canvas.toDataURL(), download: "run.png" };
  Object.assign(document.createElement("a"), link).click();
}

class View {
  static plotlyDrags = true;

  constructor(stage) {
    this.stage = stage;
    this.fitted = true; // until the user pans or zooms
    this.buttons = [
      "zoom2d",
      "pan2d",
      { name: "Download as a PNG", icon: Plotly.Icons.camera, click: download },
    ];
    const outlines = ({ points, ends }) =>
      Array.from(ends, (end, index) =>
        pointsOf(points.subarray(2 * (ends[index - 1] ?? 0), 2 * end)),
      );
    const [[x0, y0], [x1, y1]] = [run.low, run.high];
    const room = { fillcolor: run.theme.floor, line: { color: run.theme.faint, width: 1 } };
    this.fixed = [
      { type: "rect", layer: "below", x0, y0, x1, y1, ...room },
      patches(outlines(run.obstacles), run.theme.obstacle, "obstacles"),
    ];
    this.underlay = underlayPaths();
    this.bodies = run.bodies.flatMap(outlines);
    this.groups = run.palette.map((_, shade) =>
      robots.filter((robot) => run.shades[robot] === shade),
    );
  }

  layout() {
    const axis = (index, text) => ({
      type: "linear",
      range: [run.low[index], run.high[index]],
      title: { text, standoff: 4 },
      showgrid: false,
      zeroline: false,
      ticks: "outside",
      tickcolor: run.theme.grid,
    });
    return {
      margin: { ...MARGIN, autoexpand: false },
      dragmode: "pan",
      hovermode: false,
      xaxis: axis(0, "x [m]"),
      yaxis: { ...axis(1, "y [m]"), scaleanchor: "x" },
    };
  }

  /** Fill the stage with the room. Plotly's own reset goes back to the stage's first shape. */
  fit() {
    const { xaxis, yaxis } = this.layout();
    this.fitted = true;
    Plotly.relayout(this.stage, { "xaxis.range": xaxis.range, "yaxis.range": yaxis.range });
  }

  /** Pixels to a metre. */
  get scale() {
    const [left, right] = this.stage.layout.xaxis.range;
    return (this.stage.clientWidth - MARGIN.l - MARGIN.r) / (right - left);
  }

  /** Return plotly's traces and shapes for a moment. */
  figure(moment, picked) {
    const size = Math.max(2 * run.radius * this.scale, SMALLEST);
    const at = (indices) => indices.map((robot) => moment.robots[robot]);
    const trail = trailsAt(moment);
    const bodies = this.bodies.map((outline, index) =>
      outline.map((point) => plus(point, moment.bodies[index])),
    );
    const shapes = [
      ...this.fixed,
      patches(bodies, run.theme.body, "bodies"),
      ...(crowded ? [] : this.groups).map((group, shade) =>
        strokes(group.map(trail), run.palette[shade], 2.5, { opacity: 0.45 }),
      ),
      dots(at(troubledAt(moment.frame)), run.theme.alarm, size + 4, { name: "troubled" }),
      dots(at(picked === null ? [] : [picked]), run.theme.text, size + 6),
      ...this.groups.map((group, shade) =>
        dots(at(group), run.palette[shade], size, { name: "robots" }),
      ),
    ];
    const arrow = (color, width) => ({
      line: { color, width },
      marker: {
        color,
        symbol: "arrow",
        angleref: "previous",
        size: [0, 7 + 1.7 * width],
        opacity: 1,
        line: { width: 0 },
      },
    });
    const cross = {
      symbol: "x-thin-open",
      size: Math.max(size / 2, 6),
      color: run.theme.text,
      line: { width: 2 },
    };
    const data = [
      markers(
        crowded ? [] : goals,
        { symbol: "circle-open", size, color: robots.map(colorOf) },
        { name: "goals" },
      ),
      markers(
        crowded ? [] : stops,
        { symbol: "diamond-open", size: 0.6 * size, color: stopColors },
        { name: "stops" },
      ),
      this.underlay,
      markers(
        moment.ghosts,
        { symbol: "circle-open-dot", size, color: run.theme.text },
        { name: "ghosts" },
      ),
      markers(at(failedBy(moment.time)), cross, { name: "failed" }),
      ...working(moment, picked, arrow),
      labels(moment, picked, (place) => plus(place, [0, (size / 2 + 3) / this.scale])),
    ];
    return { data, shapes: shapes.filter(({ path }) => path !== "") };
  }

  /** Return where a robot at a place is on the stage, and its half width and height, in pixels. */
  project([x, y]) {
    const [{ xaxis, yaxis }, scale] = [this.stage.layout, this.scale];
    const center = plus([MARGIN.l, MARGIN.t], [x - xaxis.range[0], yaxis.range[1] - y], scale);
    return { center, half: [run.radius * scale, run.radius * scale], depth: 1 };
  }

  connect(redraw) {
    this.stage.on("plotly_doubleclick", () => this.fit());
    this.stage.on("plotly_relayout", (changes) => {
      if (Object.keys(changes).some((key) => key.endsWith("range[0]"))) this.fitted = false;
      if (changes.autosize && this.fitted) this.fit();
      redraw(); // robots are sized in pixels
    });
  }
}
