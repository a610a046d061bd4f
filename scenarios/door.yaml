version: 1
description: 8 robots swap rooms through a door that fits one.
environment:
  min: [0.0, 0.0]
  max: [8.0, 8.0]
  obstacles:
  - type: box
    center: [4.25, 1.75]
    size: [0.5, 3.5]
  - type: box
    center: [4.25, 6.0]
    size: [0.5, 4.0]
robots:
- start: [2.475, 0.572]
  goal: [4.981, 6.862]
- start: [7.156, 6.212]
  goal: [3.771, 6.638]
- start: [2.514, 1.377]
  goal: [7.485, 0.758]
- start: [6.269, 6.665]
  goal: [0.558, 2.312]
- start: [1.652, 4.727]
  goal: [6.307, 1.959]
- start: [7.067, 4.202]
  goal: [3.02, 1.764]
- start: [3.631, 1.875]
  goal: [7.42, 5.255]
- start: [5.14, 3.243]
  goal: [1.255, 0.877]
