version: 1
description: >-
  Lasting traffic on grid maps: each robot visits ten goals in turn, at a cell a second. The policy
  beside the same controller without its network.
controllers: [glas, guide]
scenarios:
  - {family: grid, size: 32, density: 0.2, goals: 10}
  - {family: gridrooms, size: 32, density: 0, goals: 10}
  - {family: warehouse, size: 44, goals: 10}
robots: [50, 100]
settings: {dynamics: single, max_speed: 1, time_limit: 1500}
seeds: {first: 1, count: 3}
