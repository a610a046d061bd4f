// The view of a run in 3-D.

const LIGHTING = { ambient: 0.72, diffuse: 0.45, specular: 0.12, roughness: 0.7, fresnel: 0 };
const COLORSCALE = [...run.palette, run.palette[0]].map((color, shade) => [
  shade / run.palette.length,
  color,
]);

/** Return a trace of copies of a mesh from page.py, each stretched along the axes and then moved. */
function solids(mesh, places, stretch, style) {
  const size = mesh.points.length / 3;
  const sides = mesh.triangles.length / 3;
  const [x, y, z] = range(3).map((axis) =>
    new Float32Array(places.length * size).map(
      (_, n) =>
        places[Math.floor(n / size)][axis] + stretch[axis] * mesh.points[3 * (n % size) + axis],
    ),
  );
  const [i, j, k] = range(3).map((corner) =>
    new Int32Array(places.length * sides).map(
      (_, n) => Math.floor(n / sides) * size + mesh.triangles[3 * (n % sides) + corner],
    ),
  );
  const plain = { visible: x.length > 0, hoverinfo: "skip", lighting: LIGHTING };
  return { type: "mesh3d", x, y, z, i, j, k, ...plain, ...style };
}

class View {
  static buttons = ["resetCameraLastSave3d", "toImage"];
  static plotlyDrags = false;

  constructor(stage) {
    this.stage = stage;
    this.hovered = null;
    this.size = run.robotBall.points.length / 3; // vertices of a robot
    // Plotly colors a mesh far faster from a scale than from a list of colors.
    this.scale = { colorscale: COLORSCALE, cmin: 0, cmax: run.palette.length, showscale: false };
    this.intensity = robots.flatMap((robot) => Array(this.size).fill(run.shades[robot]));
    const glass = { name: "obstacles", color: run.inks.obstacle, opacity: 0.4, flatshading: true };
    this.fixed = [
      solids(run.obstacles, [[0, 0, 0]], [1, 1, 1], glass),
      markers(
        crowded ? [] : goals,
        { symbol: "circle-open", size: 7, color: robots.map(colorOf) },
        { name: "goals" },
      ),
      markers(
        crowded ? [] : stops,
        { symbol: "diamond-open", size: 5, color: stopColors },
        { name: "stops" },
      ),
    ];
  }

  layout() {
    const extent = plus(run.high, run.low, -1);
    const [x, y, z] = extent.map((side) => (1.7 * side) / length(extent));
    const axis = (index, text) => ({
      range: [run.low[index], run.high[index]],
      title: { text },
      showbackground: true,
      backgroundcolor: run.inks.floor,
      gridcolor: run.inks.grid,
      zeroline: false,
      showspikes: false,
      nticks: Math.ceil((8 * extent[index]) / Math.max(...extent)) + 1,
    });
    return {
      margin: { l: 0, r: 0, t: 0, b: 0 },
      scene: {
        xaxis: axis(0, "x [m]"),
        yaxis: axis(1, "y [m]"),
        zaxis: axis(2, "z [m]"),
        aspectmode: "manual",
        aspectratio: { x, y, z },
        dragmode: false,
        camera: { eye: { x: 0.78, y: -1.45, z: 0.75 }, center: { x: 0, y: 0, z: -0.17 } },
      },
    };
  }

  /** Return plotly's traces for a moment. */
  figure(moment, picked) {
    const at = (indices) => indices.map((robot) => moment.robots[robot]);
    const ellipsoid = [1, 1, run.downwash].map((factor) => factor * run.radius);
    const halo = ellipsoid.map((side) => 1.25 * side);
    const arrow = (color, width) => ({
      line: { color, width: STROKE * width },
      marker: { color, size: [0, 3 + 0.8 * width], opacity: 1, line: { width: 0 } },
    });
    const column = { name: "bodies", color: run.inks.body, opacity: 0.5 };
    // Plotly's own cross is an emoji, which not every computer has a font for.
    const cross = {
      text: "×",
      textposition: "middle center",
      textfont: { size: 24, color: run.inks.text },
    };
    const above = (place) => plus(place, [0, 0, 1.5 * ellipsoid[2]]);
    const troubled = troubledAt(moment.frame);
    const trails = crowded ? [] : robots.map(trailsAt(moment)).map((trail) => [...trail, GAP]);
    const shades = trails.flatMap((trail, robot) => trail.map(() => run.shades[robot]));
    const data = [
      ...this.fixed,
      solids(run.robotBall, moment.robots, ellipsoid, {
        name: "robots",
        intensity: this.intensity,
        ...this.scale,
        ...this.pickable(robots),
      }),
      ...run.bodies.map((body, index) => solids(body, [moment.bodies[index]], [1, 1, 1], column)),
      solids(run.robotBall, at(troubled), halo, {
        color: run.inks.alarm,
        opacity: 0.3,
        ...this.pickable(troubled),
      }),
      solids(run.ball, at(picked === null ? [] : [picked]), halo, {
        color: run.inks.text,
        opacity: 0.2,
      }),
      trace(at(failedBy(moment.time)).map(above), { name: "failed", mode: "text", ...cross }),
      lines(trails.flat(), { color: shades, width: 2.5 * STROKE, ...this.scale }),
      ...working(moment, picked, arrow),
    ];
    return { data };
  }

  /** Return the style of a mesh that holds the given robots, so that a pointer can find them. */
  pickable(indices) {
    return { hoverinfo: "none", meta: { robots: indices } };
  }

  /** Return the robot under the pointer, or null. */
  robotUnder() {
    return this.hovered;
  }

  connect() {
    this.stage.on("plotly_hover", ({ points: [{ data, pointNumber }] }) => {
      this.hovered = data.meta?.robots[Math.floor(pointNumber / this.size)] ?? null;
    });
    this.stage.on("plotly_unhover", () => (this.hovered = null));
    connectTurntable(this.stage);
  }
}
