version: 1
description: >-
  The shipped policy in 2-D and 3-D: with exact states; with noise and a slow, lossy radio; and on
  quadrotors with the noise and radio of a motion-capture lab.
controllers: [glas]
scenarios:
  - {family: forest, robots: 32}
  - {family: pillars, robots: [16, 64]}
  - {family: window, robots: 16}
disturbances:
  exact: {}
  noisy: {position_noise: 0.01, delay: 0.1, packet_loss: 0.2}
  lab: {preset: lab}
seeds: {first: 1, count: 20}
