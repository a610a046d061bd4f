version: 1
description: 6 robots swap rooms through a corridor that fits one.
environment:
  min: [0.0, 0.0]
  max: [8.0, 8.0]
  obstacles:
  - type: box
    center: [4.0, 2.0]
    size: [3.0, 4.0]
  - type: box
    center: [4.0, 6.25]
    size: [3.0, 3.5]
robots:
- start: [1.572, 6.474]
  goal: [7.702, 7.102]
- start: [7.656, 6.212]
  goal: [0.243, 2.49]
- start: [0.705, 2.775]
  goal: [6.481, 3.362]
- start: [7.514, 1.377]
  goal: [0.638, 3.58]
- start: [2.165, 1.894]
  goal: [6.985, 5.758]
- start: [6.652, 5.727]
  goal: [0.812, 3.888]
