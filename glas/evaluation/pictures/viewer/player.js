// The controls. They change the state below, and each animation frame draws it if it has changed.

const CLICK_SLOP = 4; // pixels that a pointer may move in a click
const WHEEL_REST = 250; // ms after the last turn of the wheel at which a zoom has ended

const stage = element("stage");
const view = new View(stage);
const config = {
  responsive: true,
  scrollZoom: View.plotlyDrags,
  doubleClick: "reset",
  showTips: false,
  displaylogo: false,
  modeBarButtons: [View.buttons],
};
const state = { time: 0, playing: false, picked: null, stale: true };
const gesture = { press: null, wheelEnds: 0 };
const end = run.times[lastFrame];

function change(changes) {
  Object.assign(state, changes, { stale: true });
  write("play", state.playing ? "Pause" : "Play");
}

/** Stop on a frame, so that the positions shown are those at which its tick was made. */
function seek(frame) {
  change({ playing: false, time: run.times[clamp(frame, 0, lastFrame)] });
}

function toggle() {
  if (state.playing) seek(frameAt(state.time));
  else change({ playing: true, time: state.time < end ? state.time : 0 });
}

function pick(robot) {
  element("robot").value = robot ?? "";
  change({ picked: robot });
}

async function draw() {
  state.stale = false;
  const moment = momentAt(state.time);
  element("scrubber").value = moment.frame;
  inspect(moment, state.picked);
  const { data, shapes } = view.figure(moment, state.picked);
  await Plotly.react(stage, data, { ...stage.layout, shapes }, config);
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
  element("robot").oninput = ({ target }) =>
    change({ picked: robots[target.valueAsNumber] ?? null });
  onkeydown = (event) => {
    if (event.target.matches("#robot, select") || event.altKey || event.ctrlKey || event.metaKey)
      return;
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
      pick(view.robotUnder(event, momentAt(state.time)));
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

const font = { family: "system-ui, sans-serif", size: 12, color: run.inks.faint };
await Plotly.newPlot(stage, [], { showlegend: false, font, ...view.layout() }, config);
connectControls();
connectStage();
await animate();
