// The controls. They change the state below, and each animation frame draws it if it has changed.

const CLICK_SLOP = 4; // pixels that a pointer may move in a click
const REACH = 12; // pixels from a robot within which a click picks it
const WHEEL_REST = 250; // ms after the last turn of the wheel at which a zoom has ended

const stage = element("stage");
const view = new View(stage);
const reset = { name: "Reset", icon: Plotly.Icons.home, click: () => view.fit() };
const config = {
  responsive: true,
  scrollZoom: View.plotlyDrags,
  doubleClick: false,
  showTips: false,
  displaylogo: false,
  modeBarButtons: [[reset, ...view.buttons]],
};
const [begin, end] = [Math.max(run.window[0], run.times[0]), run.window[1]];
const state = { time: begin, playing: false, picked: null, stale: true };
const gesture = { press: null, wheelEnds: 0 };
const charts = run.charts.map((chart) => new Chart(chart, (time) => seek(frameAt(time))));

/** Change the state. The pages beside this one take up any new time. */
function change(changes) {
  if (run.linked && "time" in changes) parent.postMessage(changes.time, "*");
  adopt(changes);
}

function adopt(changes) {
  Object.assign(state, changes, { stale: true });
  write("play", state.playing ? "Pause" : "Play");
}

/** Stop on a frame, so that the positions shown are those at which its tick was made. */
function seek(frame) {
  change({ playing: false, time: run.times[clamp(frame, 0, lastFrame)] });
}

function toggle() {
  if (state.playing) seek(frameAt(state.time));
  else change({ playing: true, time: state.time < end ? state.time : begin });
}

function pick(robot) {
  element("robot").value = run.names[robot] || (robot ?? "");
  change({ picked: robot });
}

/** Return the robot with a name, or else an index, or else the first whose name holds the text. */
function robotCalled(text) {
  const names = run.names.map((name) => name.toLowerCase());
  const found = [
    run.names.indexOf(text),
    /^\d+ *$/.test(text) ? robots[Number(text)] : -1,
    names.findIndex((name) => name.includes(text.toLowerCase())),
  ];
  return (text ? found : []).find((robot) => robot >= 0) ?? null;
}

/** Return the frontmost robot under a pointer, through obstacles too; or else one near it. */
function robotUnder({ clientX, clientY }) {
  const box = stage.getBoundingClientRect();
  const hits = momentAt(state.time).robots.flatMap((place, robot) => {
    const { center, half, depth } = view.project(place);
    const offset = plus([clientX - box.left, clientY - box.top], center, -1);
    const radii = length(offset.map((pixels, axis) => pixels / half[axis]));
    const miss = radii > 1 ? length(offset) * (1 - 1 / radii) : 0; // pixels from its outline
    return depth > 0 && miss < REACH ? [{ robot, miss, depth, radii }] : [];
  });
  hits.sort((a, b) => a.miss - b.miss || a.depth - b.depth || a.radii - b.radii);
  return hits[0]?.robot ?? null;
}

async function draw() {
  state.stale = false;
  const moment = momentAt(state.time);
  element("scrubber").value = moment.frame;
  inspect(moment, state.picked);
  const { data, shapes } = view.figure(moment, state.picked);
  await Plotly.react(stage, data, { ...stage.layout, shapes }, config);
  for (const chart of element("charts").open ? charts : []) {
    await chart.show(state.time, state.picked);
  }
  write("clock", `${moment.time.toFixed(2)} s`);
}

async function animate() {
  for (let before = performance.now(); ;) {
    const now = await new Promise(requestAnimationFrame);
    // Redrawing would undo a drag or a zoom that plotly has not finished, so time waits for them.
    if (!(View.plotlyDrags && (gesture.press || now < gesture.wheelEnds))) {
      if (state.playing) {
        const elapsed = clamp((now - before) / 1000, 0, 1); // a hidden tab gets no frames
        const time = Math.min(state.time + elapsed * element("speed").value, end);
        change({ time, playing: time < end });
      }
      if (state.stale) await draw();
    }
    before = now;
  }
}

function connectControls() {
  element("scrubber").max = lastFrame;
  element("scrubber").oninput = ({ target }) => seek(target.valueAsNumber);
  element("play").onclick = toggle;
  element("charts").ontoggle = () => {
    dispatchEvent(new Event("resize")); // which is how plotly learns of the stage's new size
    change({});
  };
  if (run.linked) {
    onmessage = ({ source, data }) => {
      if (source === parent) adopt({ playing: false, time: Math.max(data, begin) });
    };
  }
  element("robot").oninput = ({ target }) => change({ picked: robotCalled(target.value) });
  element("names").append(...[...new Set(run.names)].map((name) => new Option(name, name)));
  listCollisions((robot) => {
    pick(robot);
    seek(collisionFrame(robot));
  });
  onkeydown = (event) => {
    // The keys work wherever the focus is, except for a space that a name goes on with.
    const typed = event.target.id === "robot" && event.target.value.toLowerCase();
    const goesOn = (name) => name.toLowerCase().includes(typed + event.key);
    const naming = typed && run.names.some(goesOn);
    if (naming || event.altKey || event.ctrlKey || event.metaKey) return;
    const action = {
      " ": toggle,
      ArrowLeft: () => seek(frameAt(state.time) - 1),
      ArrowRight: () => seek(frameAt(state.time) + 1),
      Escape: () => pick(null),
    }[event.key];
    if (action) event.preventDefault();
    action?.();
  };
}

function connectStage() {
  const first = { capture: true, passive: true }; // plotly keeps these events to itself
  const press = (event) => (gesture.press = event.target.closest(".modebar") ? null : event);
  const release = (event) => {
    const { press } = gesture;
    gesture.press = null;
    if (
      press?.button === 0 &&
      length([event.clientX - press.clientX, event.clientY - press.clientY]) < CLICK_SLOP
    ) {
      pick(robotUnder(event));
    }
  };
  stage.addEventListener("pointerdown", press, first);
  stage.addEventListener(
    "wheel",
    () => (gesture.wheelEnds = performance.now() + WHEEL_REST),
    first,
  );
  addEventListener("pointerup", release, first);
  // A context menu swallows the release.
  addEventListener("pointermove", ({ buttons }) => buttons || (gesture.press = null), first);
  addEventListener("pointercancel", () => (gesture.press = null), first);
  view.connect(() => change({}));
}

await Plotly.newPlot(stage, [], { showlegend: false, font: FONT, ...view.layout() }, config);
connectControls();
connectStage();
await animate();
