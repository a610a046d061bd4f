version: 1
description: >-
  For `glas calibrate`. One small drone waits high up, while another passes under it, climbs,
  sinks and skims the floor.
environment:
  min: [0, 0, 0]
  max: [3.6, 3.6, 2.4]
robots:
- start: [0.6, 1.8, 0.6]
  goals: [[3.0, 1.8, 1.0], [0.6, 1.8, 1.1], [1.8, 1.8, 0.7], [1.8, 1.8, 1.15], [1.8, 1.8, 0.22],
    [1.8, 0.6, 0.22], [1.8, 3.0, 1.1], [1.8, 1.8, 1.15], [1.8, 0.6, 1.15], [0.6, 0.6, 0.22],
    [3.0, 3.0, 0.22], [1.8, 1.8, 1.1], [3.0, 0.6, 0.6], [0.6, 3.0, 1.9], [1.8, 1.8, 0.4]]
- start: [1.8, 1.8, 1.9]
  goal: [1.8, 1.8, 1.9]
settings: {radius: 0.07, max_speed: 0.6, goal_tolerance: 0.06, time_limit: 150}
