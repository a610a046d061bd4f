// The side panel. Users' names reach the page only as text content.

const element = (id) => document.getElementById(id);
const write = (id, text) => (element(id).textContent = text);
const formatted = (vector) => `(${vector.map((value) => value.toFixed(2)).join(", ")})`;

function fateOf(robot) {
  const fails = run.failsAt[robot] <= run.times[lastFrame];
  const failure = fails ? `Fails at ${run.failsAt[robot].toFixed(1)} s. ` : "";
  if (run.succeeded[robot]) return `${failure}Arrives at ${run.arrival[robot].toFixed(1)} s.`;
  return failure + (run.collided[robot] ? "Collides." : "Falls short of its goal.");
}

function sensedBy(moment, robot) {
  const here = moment.robots[robot];
  const near = moment.robots.filter((place) => length(plus(place, here, -1)) <= run.sensingRadius);
  const inRange = `${near.length - 1} within its range of ${run.sensingRadius.toFixed(2)} m.`;
  const heard = heardAt(moment.frame, robot);
  return heard ? `${inRange} Nearest heard: ${heard.join(", ") || "none"}.` : inRange;
}

function stageRow(velocity, stage) {
  const row = document.createElement("tr");
  for (const text of [STAGES[stage].name, length(velocity).toFixed(2), formatted(velocity)]) {
    row.insertCell().textContent = text;
  }
  row.cells[0].style.color = STAGES[stage].color;
  return row;
}

function inspect(moment, robot) {
  element("hint").hidden = robot !== null;
  element("inspector").hidden = robot === null;
  if (robot === null) return;
  const stages = stagesAt(moment.frame, robot);
  write("name", run.names[robot] || `robot ${robot}`);
  write("fate", fateOf(robot));
  write("place", `At ${formatted(moment.robots[robot])} m.`);
  write("sensed", sensedBy(moment, robot));
  element("stages").replaceChildren(...stages.map(stageRow));
  write(
    "remark",
    stages.length ? "" : run.stages ? "The run has ended." : "This run did not record them.",
  );
}
