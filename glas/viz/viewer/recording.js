// The run that page.py packed. A point is an array of 2 or 3 coordinates: world axes, metres.

const ARRAYS = {
  uint8: Uint8Array,
  int16: Int16Array,
  int32: Int32Array,
  float32: Float32Array,
  float64: Float64Array,
};

function unpack(key, value) {
  if (!value?.dtype) return value;
  const text = atob(value.base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new ARRAYS[value.dtype](bytes.buffer);
}

const run = JSON.parse(document.getElementById("data").textContent, unpack);
const dimensions = run.low.length;
const lastFrame = run.times.length - 1;

const range = (count) => Array.from({ length: count }, (_, index) => index);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const plus = (a, b, factor = 1) => a.map((value, axis) => value + factor * b[axis]);
const length = (vector) => Math.hypot(...vector);
const robots = range(run.count);
const nameOf = (robot) => run.names[robot] || `robot ${robot}`;
const collides = (robot) => run.collidesAt[robot] < Infinity;

/** Return one point of a flat array of them. */
const pointAt = (flat, index) => run.low.map((_, axis) => flat[index * dimensions + axis]);
const pointsOf = (flat) => range(flat.length / dimensions).map((index) => pointAt(flat, index));
const robotAt = (frame, robot) => pointAt(run.positions, frame * run.count + robot);

/** Return the last frame that begins by a time [s]. All but the final one are equally long. */
function frameAt(time) {
  if (time >= run.times[lastFrame]) return lastFrame;
  const [first, second] = run.times;
  let frame = clamp(Math.floor((time - first) / (second - first)), 0, lastFrame - 1);
  while (frame > 0 && run.times[frame] > time) frame--;
  while (run.times[frame + 1] <= time) frame++;
  return frame;
}

/** Return the first frame after a robot's collision began. */
const collisionFrame = (robot) => Math.min(frameAt(run.collidesAt[robot]) + 1, lastFrame);

/** Return where the robots, the underlay's and the bodies are at a time [s], between frames too. */
function momentAt(time) {
  const frame = frameAt(time);
  const next = Math.min(frame + 1, lastFrame);
  const share = next > frame ? (time - run.times[frame]) / (run.times[next] - run.times[frame]) : 0;
  const blend = (flat, count) =>
    range(count).map((index) => {
      const from = pointAt(flat, frame * count + index);
      return plus(from, plus(pointAt(flat, next * count + index), from, -1), share);
    });
  const bodies = blend(run.bodyPositions, run.bodies.length);
  const ghosts = run.underlay ? blend(run.underlay, run.count) : [];
  return { time, frame, robots: blend(run.positions, run.count), bodies, ghosts };
}

/** Return a robot's four velocities [m/s] at a frame's tick, or none if they were not recorded. */
function stagesAt(frame, robot) {
  if (!run.stages || frame === lastFrame) return [];
  const first = 4 * (frame * run.count + robot);
  return range(4).map((stage) => pointAt(run.stages, first + stage).map((n) => n * run.stageUnit));
}

/** Return the nearest robots that one heard at a frame's tick, or null if they were not recorded. */
function heardAt(frame, robot) {
  if (!run.heardSlots || frame === lastFrame) return null;
  const first = run.heardSlots * (frame * run.count + robot);
  return [...run.heard.subarray(first, first + run.heardSlots)].filter((other) => other >= 0);
}
