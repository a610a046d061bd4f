version: 1
description: In 3-D, 6 drones swap sides through a window in a wall, past a pole and a ball.
environment:
  min: [0, 0, 0]
  max: [5, 4, 2.5]
  obstacles:
  - {type: box, center: [2.5, 0.7, 1.25], size: [0.1, 1.4, 2.5]}
  - {type: box, center: [2.5, 3.3, 1.25], size: [0.1, 1.4, 2.5]}
  - {type: box, center: [2.5, 2.0, 0.4], size: [0.1, 1.2, 0.8]}
  - {type: box, center: [2.5, 2.0, 2.25], size: [0.1, 1.2, 0.5]}
  - {type: cylinder, center: [1.4, 2.6, 0.9], size: [0.15, 1.8]}
  - {type: sphere, center: [3.7, 1.6, 1.2], size: [0.3]}
robots:
- {start: [0.5, 0.6, 0.4], goal: [4.5, 3.4, 2.0]}
- {start: [0.5, 2.0, 1.2], goal: [4.5, 2.0, 0.5]}
- {start: [0.5, 3.4, 2.0], goal: [4.5, 0.6, 1.2]}
- {start: [4.5, 0.6, 2.0], goal: [0.5, 3.4, 0.5]}
- {start: [4.5, 2.0, 1.4], goal: [0.5, 2.0, 2.0]}
- {start: [4.5, 3.4, 0.4], goal: [0.5, 0.6, 1.2]}
