version: 1
description: >-
  For `glas calibrate`. Two small drones take turns: one waits high up, while the other passes under
  it, climbs, sinks and skims the floor.
environment:
  min: [0, 0, 0]
  max: [3.6, 3.6, 2.4]
robots:
- start: [0.6, 1.8, 0.6]
  goals: [[3.0, 1.8, 1.1], [0.6, 1.9, 1.15], [1.8, 1.8, 1.1], [1.8, 1.8, 0.25], [1.8, 0.6, 0.25],
    [1.8, 3.0, 0.9], [1.9, 0.6, 1.15], [1.8, 3.0, 0.25], [0.6, 0.6, 0.25], [3.0, 3.0, 1.15],
    [1.8, 1.8, 0.8], [3.0, 0.6, 0.6], [0.6, 3.0, 1.1], [0.6, 1.8, 1.9], [1.8, 1.8, 0.4]]
- start: [1.8, 1.8, 1.9]
  goal: [1.8, 1.8, 1.9]
settings: {preset: lab, radius: 0.07, max_speed: 0.6, goal_tolerance: 0.1, time_limit: 150}
