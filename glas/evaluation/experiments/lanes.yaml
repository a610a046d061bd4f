version: 1
description: >-
  Single-file traffic: small puzzles in which robots must change order, a dense maze, and the grid
  maps of multi-agent path finding, on which robots move a cell a second. The policy beside the
  expert.
controllers: [glas, expert]
scenarios:
  - {family: puzzle, robots: [2, 3, 4], budget: 1, settings: {dynamics: double}}
  - {family: densemaze, size: 10, robots: 10, settings: {dynamics: double}}
  - {family: grid, size: 32, density: 0.2}
  - {family: gridrooms, size: 32, density: 0}
  - {family: gridmaze, size: 32, robots: [25, 50]}
  - {family: warehouse, size: 44}
robots: [100, 200]
settings: {dynamics: single, max_speed: 1, time_limit: 400}
seeds: {first: 1, count: 3}
