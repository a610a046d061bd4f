// What the app's two halves share.
#ifndef GLAS_APP_H
#define GLAS_APP_H

#include "controller/glas.h"

#define GLAS_STEP_MS 5  // between the task's steps, each of which takes in what has been heard
#define GLAS_STEPS_PER_TICK 10

void glas_app_start(void);
void glas_app_step(void);

void glas_radio_start(int sender);
// Broadcasts a message at a random one of the next few steps. Unless the sender is `located`,
// others only count it as heard.
void glas_radio_queue(const GlasMessage *message, bool located);
bool glas_radio_receive(GlasMessage *message);
// Sends what is due, and returns how many drones were heard in the last whole second.
uint8_t glas_radio_step(void);

#endif
