// The plotly traces that the plan and the 3-D view have in common.

const CROWD = 150; // robots; more are drawn without trails, and only the picked one with its goals
const LABELED = 40; // robots; of more, only the picked one has its name beside it
const TRAIL = 14; // radii that a robot at top speed covers in the time that a trail lasts
const TRAIL_POINTS = 16;
const ARROW = 7; // radii; the length of top speed
const PATH_POINTS = 400;
// The arrows often coincide, so each is thinner than the one below it.
const STAGES = [
  { name: "Guide", color: "#5aa9e6", width: 9, meaning: "Along its route round the obstacles." },
  {
    name: run.learned ? "Network" : "Proposal",
    color: "#f08c00",
    width: 6,
    meaning: "What the controller asks for.",
  },
  {
    name: "Coordination",
    color: "#b544d6",
    width: 3.8,
    meaning: "That, after making way for others.",
  },
  { name: "Barrier", color: "#0b5d3b", width: 2, meaning: "The nearest safe command." },
];

const FONT = { family: "system-ui, sans-serif", size: 12, color: run.theme.faint };
const STROKE = dimensions === 2 ? 1 : 2; // plotly draws lines in 3-D half as wide
const GAP = run.low.map(() => NaN); // breaks a line
const crowded = run.count > CROWD;
const colorOf = (robot) => run.palette[run.shades[robot]];
const goals = pointsOf(run.goals);
const stops = pointsOf(run.stops);
const stopColors = Array.from(run.stopOwners, colorOf);
const troubledAt = (frame) =>
  robots.filter((robot) => (run.times[frame] >= run.endsAt ? !run.succeeded[robot] : collides(robot)));
const failedBy = (time) => robots.filter((robot) => run.failsAt[robot] <= time + 1e-6);

/** Return a trace through some points. Plotly spends no time on one that has none. */
function trace(points, style) {
  const [x, y, z] = run.low.map((_, axis) => points.map((point) => point[axis]));
  const place = z ? { type: "scatter3d", x, y, z } : { type: "scatter", x, y };
  return { ...place, visible: points.length > 0, hoverinfo: "skip", ...style };
}

const lines = (points, line, style) => trace(points, { mode: "lines", line, ...style });
const markers = (points, marker, style) => trace(points, { mode: "markers", marker, ...style });

/** Return a trace of the robots' names, each at the point that `above` gives for its place. */
function labels(moment, picked, above) {
  const named = (run.count > LABELED ? [picked] : robots).filter((robot) => run.names[robot]);
  return trace(
    named.map((robot) => above(moment.robots[robot])),
    {
      name: "names",
      mode: "text",
      // A zero-width space keeps plotly from reading a name as markup.
      text: named.map((robot) => run.names[robot].replace(/[<&]/g, "$&\u200b")),
      textposition: "top center",
      textfont: { size: 12, color: run.theme.text },
    },
  );
}

/** Return a circle about a point, in the plane of two axes. */
function circle(center, radius, across = 0, up = 1) {
  return range(73).map((step) => {
    const point = [...center];
    point[across] += radius * Math.cos((step * Math.PI) / 36);
    point[up] += radius * Math.sin((step * Math.PI) / 36);
    return point;
  });
}

/** Return frames that are enough to draw a whole path. */
function pathFrames() {
  const stride = Math.ceil(lastFrame / PATH_POINTS);
  return range(Math.ceil(lastFrame / stride) + 1).map((n) => Math.min(n * stride, lastFrame));
}

/** Return the dashed paths of the run that this one is laid over. */
function underlayPaths() {
  const frames = pathFrames();
  const points = (run.underlay && !crowded ? robots : []).flatMap((robot) => [
    ...frames.map((frame) => pointAt(run.underlay, frame * run.count + robot)),
    GAP,
  ]);
  const dashed = { color: run.theme.faint, width: STROKE, dash: "dot" };
  return lines(points, dashed, { name: "underlay" });
}

/** Return a function from a robot to the points of its trail. */
function trailsAt(moment) {
  const step = (TRAIL * run.radius) / run.maxSpeed / TRAIL_POINTS;
  const past = range(TRAIL_POINTS).map((age) => frameAt(moment.time - age * step));
  return (robot) => [moment.robots[robot], ...past.map((frame) => robotAt(frame, robot))];
}

/** Return what a robot sensed and decided: its path, range, surroundings and velocities. */
function working(moment, robot, arrowStyle) {
  if (robot === null) return [];
  const here = moment.robots[robot];
  const planes =
    dimensions === 2
      ? [[0, 1]]
      : [
          [0, 1],
          [0, 2],
          [1, 2],
        ];
  const reach = planes.flatMap((axes) => [...circle(here, run.sensingRadius, ...axes), GAP]);
  const links = (heardAt(moment.frame, robot) ?? []).flatMap((other) => [
    here,
    moment.robots[other],
    GAP,
  ]);
  const { obstacles, nearest, bodies } = sensedBy(moment, robot);
  const rays = (offsets) => offsets.flatMap((offset) => [here, plus(here, offset), GAP]);
  const own = [...stops.filter((_, stop) => run.stopOwners[stop] === robot), goals[robot]];
  const arrows = stagesAt(moment.frame, robot).map((velocity, stage) => {
    const { name, color, width } = STAGES[stage];
    const tip = plus(here, velocity, (ARROW * run.radius) / run.maxSpeed);
    const shaft = length(velocity) > 0.01 * run.maxSpeed ? [here, tip] : [];
    return trace(shaft, { name, mode: "lines+markers", ...arrowStyle(color, width) });
  });
  return [
    lines(
      pathFrames().map((frame) => robotAt(frame, robot)),
      { color: colorOf(robot), width: 1.5 * STROKE },
      { name: "path" },
    ),
    lines(reach, { color: run.theme.obstacle, width: 1.2 * STROKE }, { name: "range" }),
    lines(links, { color: run.theme.faint, width: 1.2 * STROKE }, { name: "heard" }),
    lines(rays(nearest), { color: run.theme.sensed, width: 2 * STROKE }, { name: "nearest" }),
    lines(rays(bodies), { color: run.theme.body, width: 2 * STROKE }, { name: "tracked" }),
    markers(
      obstacles.map((offset) => plus(here, offset)),
      { size: 7 / STROKE, color: run.theme.sensed },
      { name: "sensed" },
    ),
    markers(own, { symbol: "diamond", size: dimensions === 2 ? 10 : 4, color: colorOf(robot) }),
    ...arrows,
  ];
}
