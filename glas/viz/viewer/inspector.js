// The side panel. Users' names reach the page only as text content.

const UNCHANGED = 0.005; // of top speed; the stages are stored with less rounding than this
const MAX_LISTED = 20; // collisions

const element = (id) => document.getElementById(id);
const write = (id, text) => (element(id).textContent = text);
const formatted = (vector) => `(${vector.map((value) => value.toFixed(2)).join(", ")})`;

function fateOf(robot) {
  const fails = run.failsAt[robot] <= run.endsAt;
  const failure = fails ? `Fails at ${run.failsAt[robot].toFixed(1)} s. ` : "";
  if (run.succeeded[robot]) return `${failure}Arrives at ${run.arrival[robot].toFixed(1)} s.`;
  const events = run.events[robot]?.join(", and ");
  return failure + (events ? `It ${events}.` : "Falls short of its goal.");
}

function sensesOf(moment, robot) {
  const sensed = sensedBy(moment, robot);
  const counted = (count, one, many) => `${count} ${count === 1 ? one : many}`;
  const counts = [
    counted(sensed.robots, "robot", "robots"),
    counted(sensed.obstacles.length, "obstacle", "obstacles"),
    ...(run.bodies.length ? [counted(sensed.bodies.length, "body", "bodies")] : []),
  ];
  const inRange = `Within ${run.sensingRadius.toFixed(2)} m: ${counts.join(", ")}.`;
  const heard = heardAt(moment.frame, robot)?.map((other) => run.names[other] || other);
  return heard ? `${inRange} Nearest heard: ${heard.join(", ") || "none"}.` : inRange;
}

/** Return what a stage made of the velocity before it. */
function effectOn(before, velocity) {
  const same = (other) => length(plus(velocity, other, -1)) < UNCHANGED * run.maxSpeed;
  if (same(before)) return "Not acting.";
  return same(shortened(before, run.speedCap)) ? "Not acting; capped at top speed." : "Acting.";
}

function stageRows(velocity, stage, stages) {
  const { name, color, meaning } = STAGES[stage];
  const rows = document.createElement("tbody");
  const figures = rows.insertRow();
  for (const text of [name, length(velocity).toFixed(2), formatted(velocity)]) {
    figures.insertCell().textContent = text;
  }
  figures.cells[0].style.color = color;
  const effect = stage < 2 ? "" : `\n${effectOn(stages[stage - 1], velocity)}`;
  Object.assign(rows.insertRow().insertCell(), { colSpan: 3, textContent: meaning + effect });
  return rows;
}

/** List the first collisions, and mark all on the slider. Each calls `show` with its robot. */
function listCollisions(show) {
  const caption = (robot) => `${nameOf(robot)} ${run.events[robot][0]}`;
  const button = (robot, properties) =>
    Object.assign(document.createElement("button"), { onclick: () => show(robot), ...properties });
  const collided = robots
    .filter(collides)
    .sort((one, other) => run.collidesAt[one] - run.collidesAt[other]);
  for (const robot of collided.slice(0, MAX_LISTED)) {
    element("collisions").append(button(robot, { textContent: caption(robot) }));
  }
  if (collided.length > MAX_LISTED) {
    element("collisions").append(`and ${collided.length - MAX_LISTED} more`);
  }
  let marked = null; // the frame of the latest mark
  for (const robot of collided) {
    const frame = collisionFrame(robot);
    const time = run.collidesAt[robot];
    if (frame === marked || time !== clamp(time, ...run.window)) continue;
    const style = `left: ${(100 * frame) / lastFrame}%`;
    element("marks").append(button(robot, { title: caption(robot), style, tabIndex: -1 }));
    marked = frame;
  }
}

function inspect(moment, robot) {
  element("hint").hidden = robot !== null;
  element("inspector").hidden = robot === null;
  if (robot === null) return;
  const stages = stagesAt(moment.frame, robot);
  write("name", nameOf(robot));
  write("fate", fateOf(robot));
  write("place", `At ${formatted(moment.robots[robot])} m.`);
  write("sensed", sensesOf(moment, robot));
  element("stages").replaceChildren(...stages.map(stageRows));
  write(
    "remark",
    stages.length ? "" : run.stages ? "The run has ended." : "This run did not record them.",
  );
}
