// The view of a run in 3-D.

const LIGHTING = { ambient: 0.72, diffuse: 0.45, specular: 0.12, roughness: 0.7, fresnel: 0 };
const FIELD_OF_VIEW = Math.PI / 4; // plotly's, from bottom to top
const WIDTH_NEEDED = 1.25; // over the stage's height, for the room to fit across
const COLORSCALE = [...run.palette, run.palette[0]].map((color, shade) => [
  shade / run.palette.length,
  color,
]);
const EYES = {
  corner: [0.78, -1.45, 0.75],
  top: [0, -0.04, 2],
  side: [0, -2, 0],
  front: [2, 0, 0],
};
const extent = plus(run.high, run.low, -1);
const SCENE_UNITS = 1.7 / length(extent); // to a metre, from the middle of the room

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
  static plotlyDrags = false;

  constructor(stage) {
    this.stage = stage;
    this.buttons = ["toImage"];
    const vertices = run.robotBall.points.length / 3;
    // Plotly colors a mesh far faster from a scale than from a list of colors.
    this.scale = { colorscale: COLORSCALE, cmin: 0, cmax: run.palette.length, showscale: false };
    this.intensity = robots.flatMap((robot) => Array(vertices).fill(run.shades[robot]));
    const glass = { name: "obstacles", color: run.theme.obstacle, opacity: 0.4, flatshading: true };
    this.fixed = [
      solids(run.obstacles, [[0, 0, 0]], [1, 1, 1], glass),
      underlayPaths(),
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
    const [x, y, z] = extent.map((side) => side * SCENE_UNITS);
    const axis = (index, text) => ({
      range: [run.low[index], run.high[index]],
      title: { text },
      showbackground: true,
      backgroundcolor: run.theme.floor,
      gridcolor: run.theme.grid,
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
        hovermode: false,
        camera: this.overview(),
      },
    };
  }

  /** Return a camera that sees the whole room. On a narrow stage it stands further back. */
  overview() {
    const back = Math.max((WIDTH_NEEDED * this.stage.clientHeight) / this.stage.clientWidth, 1);
    const [x, y, z] = EYES[run.camera].map((value) => value * back);
    return { eye: { x, y, z }, center: { x: 0, y: 0, z: run.camera === "corner" ? -0.17 : 0 } };
  }

  fit() {
    Plotly.relayout(this.stage, { "scene.camera": this.overview() });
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
    const column = { name: "bodies", color: run.theme.body, opacity: 0.5 };
    // Plotly's own cross is an emoji, which not every computer has a font for.
    const cross = {
      text: "×",
      textposition: "middle center",
      textfont: { size: 24, color: run.theme.text },
    };
    const above = (place) => plus(place, [0, 0, 1.5 * ellipsoid[2]]);
    const trails = crowded ? [] : robots.map(trailsAt(moment)).map((trail) => [...trail, GAP]);
    const shades = trails.flatMap((trail, robot) => trail.map(() => run.shades[robot]));
    const data = [
      ...this.fixed,
      solids(run.robotBall, moment.robots, ellipsoid, {
        name: "robots",
        intensity: this.intensity,
        ...this.scale,
      }),
      solids(run.robotBall, moment.ghosts, ellipsoid, {
        name: "ghosts",
        intensity: this.intensity,
        opacity: 0.3,
        ...this.scale,
      }),
      ...run.bodies.map((body, index) => solids(body, [moment.bodies[index]], [1, 1, 1], column)),
      solids(run.robotBall, at(troubledAt(moment.frame)), halo, {
        color: run.theme.alarm,
        opacity: 0.3,
      }),
      solids(run.ball, at(picked === null ? [] : [picked]), halo, {
        color: run.theme.text,
        opacity: 0.2,
      }),
      trace(at(failedBy(moment.time)).map(above), { name: "failed", mode: "text", ...cross }),
      lines(trails.flat(), { color: shades, width: 2.5 * STROKE, ...this.scale }),
      ...working(moment, picked, arrow),
      labels(moment, picked, above),
    ];
    return { data };
  }

  /** Return where a robot at a place is on the stage, and its half width and height, in pixels. */
  project(place) {
    const { clientWidth, clientHeight } = this.stage;
    const pose = poseOf(this.stage);
    const { right, up, outward } = axesOf(pose);
    const middle = plus(run.low, extent, 0.5);
    const offset = plus(place, middle, -1).map((n, axis) => n * SCENE_UNITS - pose.center[axis]);
    const along = (unit) => offset.reduce((sum, n, axis) => sum + n * unit[axis], 0);
    const depth = pose.distance - along(outward);
    const scale = clientHeight / (2 * Math.tan(FIELD_OF_VIEW / 2) * depth);
    const width = run.radius * SCENE_UNITS * scale;
    return {
      center: [clientWidth / 2 + scale * along(right), clientHeight / 2 - scale * along(up)],
      half: [width, width * Math.hypot(outward[2], run.downwash * up[2])],
      depth,
    };
  }

  connect() {
    connectTurntable(this.stage);
  }
}
