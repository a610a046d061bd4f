version: 1
description: >-
  Robots that are given no map, and find the obstacles as they go, beside the peers that have no
  use for one.
controllers: [glas, orca, original]
dynamics: [single, double]
scenarios: [forest, rooms, maze]
robots: [4, 8, 16]
settings: {map: sensed}
seeds: {first: 1, count: 10}
