version: 1
description: 6 drones cross a 4 x 3 m flight space at one height, round two poles and a crate.
environment:
  min: [-2.0, -1.5]
  max: [2.0, 1.5]
  obstacles:
  - {type: cylinder, center: [-0.5, 0.55], size: [0.12]}
  - {type: cylinder, center: [0.7, 0.45], size: [0.12]}
  - {type: box, center: [0.0, -0.55], size: [0.5, 0.35], angle: 0.4}
robots:
- {name: cf1, start: [-1.6, -1.0], goal: [1.6, 1.0]}
- {name: cf2, start: [-1.6, 0.0], goal: [1.6, 0.0]}
- {name: cf3, start: [-1.6, 1.0], goal: [1.6, -1.0]}
- {name: cf4, start: [1.6, -1.0], goal: [-1.6, 1.0]}
- {name: cf5, start: [1.6, 0.0], goal: [-1.6, 0.0]}
- {name: cf6, start: [1.6, 1.0], goal: [-1.6, -1.0]}
