version: 1
description: 12 robots in a maze of 1 m lanes.
environment:
  min: [0.0, 0.0]
  max: [7.25, 7.25]
  obstacles:
  - type: box
    center: [0.625, 1.125]
    size: [1.25, 0.25]
  - type: box
    center: [1.125, 3.125]
    size: [0.25, 3.75]
  - type: box
    center: [1.75, 6.125]
    size: [1.5, 0.25]
  - type: box
    center: [3.75, 4.875]
    size: [5.0, 0.25]
  - type: box
    center: [2.375, 1.875]
    size: [0.25, 3.75]
  - type: box
    center: [2.375, 6.75]
    size: [0.25, 1.0]
  - type: box
    center: [3.125, 3.625]
    size: [1.25, 0.25]
  - type: box
    center: [3.625, 2.25]
    size: [0.25, 2.5]
  - type: box
    center: [4.875, 6.125]
    size: [2.75, 0.25]
  - type: box
    center: [5.0, 1.125]
    size: [2.5, 0.25]
  - type: box
    center: [4.875, 3.5]
    size: [0.25, 2.5]
  - type: box
    center: [5.625, 2.375]
    size: [1.25, 0.25]
  - type: box
    center: [6.625, 3.625]
    size: [1.25, 0.25]
  - type: box
    center: [6.125, 5.5]
    size: [0.25, 1.0]
robots:
- start: [6.385, 4.082]
  goal: [0.447, 5.548]
- start: [5.697, 1.576]
  goal: [5.201, 1.548]
- start: [0.784, 1.601]
  goal: [0.719, 0.618]
- start: [3.301, 0.816]
  goal: [7.054, 6.91]
- start: [0.635, 2.569]
  goal: [1.951, 6.491]
- start: [5.29, 2.992]
  goal: [6.621, 2.224]
- start: [3.029, 1.906]
  goal: [6.668, 1.48]
- start: [3.944, 1.653]
  goal: [0.207, 4.721]
- start: [5.51, 5.632]
  goal: [0.311, 6.442]
- start: [6.615, 6.266]
  goal: [4.803, 1.458]
- start: [4.378, 0.188]
  goal: [2.206, 5.291]
- start: [3.787, 0.205]
  goal: [0.344, 4.329]
