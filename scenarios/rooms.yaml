version: 1
description: 16 robots in four rooms joined by 1 m doorways.
environment:
  min: [0.0, 0.0]
  max: [7.5, 7.5]
  obstacles:
  - type: box
    center: [1.0, 3.75]
    size: [2.0, 0.5]
  - type: box
    center: [4.75, 3.75]
    size: [3.5, 0.5]
  - type: box
    center: [3.75, 0.5]
    size: [0.5, 1.0]
  - type: box
    center: [3.75, 2.75]
    size: [0.5, 1.5]
  - type: box
    center: [3.75, 4.75]
    size: [0.5, 1.5]
  - type: box
    center: [3.75, 7.0]
    size: [0.5, 1.0]
robots:
- start: [1.212, 0.914]
  goal: [6.637, 0.504]
- start: [1.775, 5.514]
  goal: [6.36, 5.918]
- start: [2.877, 6.269]
  goal: [4.641, 7.108]
- start: [6.394, 3.152]
  goal: [5.403, 5.482]
- start: [2.227, 5.567]
  goal: [4.575, 6.741]
- start: [2.602, 3.631]
  goal: [2.211, 7.295]
- start: [2.875, 5.64]
  goal: [6.512, 4.337]
- start: [4.959, 5.02]
  goal: [6.83, 6.623]
- start: [4.321, 1.926]
  goal: [5.531, 5.913]
- start: [1.63, 0.92]
  goal: [1.346, 2.589]
- start: [4.755, 1.255]
  goal: [2.711, 4.553]
- start: [7.074, 5.91]
  goal: [2.69, 1.863]
- start: [5.842, 4.394]
  goal: [4.827, 6.216]
- start: [6.901, 2.096]
  goal: [6.816, 3.405]
- start: [1.041, 6.428]
  goal: [6.671, 1.272]
- start: [5.438, 2.236]
  goal: [6.998, 2.122]
