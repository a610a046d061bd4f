// One virtual Crazyflie's firmware: as much as the app needs, with the rules that can drop a drone.
#include <string.h>

#include "firmware.h"
#include "glas_app.h"

#define STALE_MS 500     // a setpoint this old levels the drone out
#define LOCKING_MS 2000  // and one this old stops the motors until a reboot
#define SUPERVISOR_MS 40
#define PREFLIGHT_MS 30000  // that a drone stays armed without taking off
#define LANDED_MS 5000      // and after landing
#define RPM_CHECK_MS 200
#define SPIN_UP_LIMIT_MS 2000
#define MELLINGER 2
#define KALMAN 2

uint32_t board_spin_up_ms;  // that a Brushless takes; zero makes it a cf2, which arms itself
bool board_locked, board_tumbled;
P2PPacket board_sent;  // its size is zero once it has been delivered

static uint64_t address;
static BoardSenses senses;
static uint8_t controller = 1, estimator = KALMAN, avoidance, reset, lighthouse, loco, flow;
static uint16_t least_thrust = 20000, base_thrust = 36000, supervisor_info;
static float low_voltage = 3.2f, drag[2], initial_yaw, tilt_deviation, yaw;
static float mass = 0.029f, thrust_scale = 132000, unmodelled;  // of the Mellinger controller
static uint32_t now, setpoint_time, disarming_time, ready_time;
static setpoint_t setpoint;
static int priority;
static enum { UNCHECKED, CHECKED, SPINNING_UP, READY } stage;
static bool armed;
static const MemoryHandlerDef_t *memory;
static void (*receive)(P2PPacket *);
static int16_t compressed_state[6], compressed_setpoint[9];  // in thousandths
static uint16_t millivolts;
static uint32_t attitude;  // these two are written by drone.py
static float specific_force[3];

const Variable board_logs[] = {{"stateEstimate", "x", 'f', &senses.position[0]},
                               {NULL, "y", 'f', &senses.position[1]},
                               {NULL, "z", 'f', &senses.position[2]},
                               {NULL, "vx", 'f', &senses.velocity[0]},
                               {NULL, "vy", 'f', &senses.velocity[1]},
                               {NULL, "vz", 'f', &senses.velocity[2]},
                               {NULL, "az", 'f', &senses.acceleration},
                               {NULL, "yaw", 'f', &yaw},
                               {"stateEstimateZ", "x", 'h', &compressed_state[0]},
                               {NULL, "y", 'h', &compressed_state[1]},
                               {NULL, "z", 'h', &compressed_state[2]},
                               {NULL, "vx", 'h', &compressed_state[3]},
                               {NULL, "vy", 'h', &compressed_state[4]},
                               {NULL, "vz", 'h', &compressed_state[5]},
                               {NULL, "quat", 'I', &attitude},
                               {"ctrltargetZ", "x", 'h', &compressed_setpoint[0]},
                               {NULL, "y", 'h', &compressed_setpoint[1]},
                               {NULL, "z", 'h', &compressed_setpoint[2]},
                               {NULL, "vx", 'h', &compressed_setpoint[3]},
                               {NULL, "vy", 'h', &compressed_setpoint[4]},
                               {NULL, "vz", 'h', &compressed_setpoint[5]},
                               {NULL, "ax", 'h', &compressed_setpoint[6]},
                               {NULL, "ay", 'h', &compressed_setpoint[7]},
                               {NULL, "az", 'h', &compressed_setpoint[8]},
                               {"acc", "x", 'f', &specific_force[0]},
                               {NULL, "y", 'f', &specific_force[1]},
                               {NULL, "z", 'f', &specific_force[2]},
                               {"kalman", "varX", 'f', &senses.variance[0]},
                               {NULL, "varY", 'f', &senses.variance[1]},
                               {NULL, "varZ", 'f', &senses.variance[2]},
                               {"pm", "vbat", 'f', &senses.battery},
                               {NULL, "vbatMV", 'H', &millivolts},
                               {"stabilizer", "thrust", 'f', &senses.thrust},
                               {"supervisor", "info", 'H', &supervisor_info},
                               {NULL, NULL, 0, NULL}};
const Variable board_parameters[] = {{"stabilizer", "controller", 'B', &controller},
                                     {NULL, "estimator", 'B', &estimator},
                                     {"colAv", "enable", 'B', &avoidance},
                                     {"kalman", "resetEstimation", 'B', &reset},
                                     {NULL, "initialYaw", 'f', &initial_yaw},
                                     {NULL, "dragB_x", 'f', &drag[0]},
                                     {NULL, "dragB_y", 'f', &drag[1]},
                                     {"locSrv", "extQuatStdDev", 'f', &tilt_deviation},
                                     {"posCtlPid", "thrustMin", 'H', &least_thrust},
                                     {NULL, "thrustBase", 'H', &base_thrust},
                                     {"ctrlMel", "mass", 'f', &mass},
                                     {NULL, "massThrust", 'f', &thrust_scale},
                                     {NULL, "kp_xy", 'f', &unmodelled},
                                     {NULL, "kd_xy", 'f', &unmodelled},
                                     {NULL, "kp_z", 'f', &unmodelled},
                                     {NULL, "kd_z", 'f', &unmodelled},
                                     {NULL, "ki_z", 'f', &unmodelled},
                                     {"pm", "lowVoltage", 'f', &low_voltage},
                                     {"deck", "bcLighthouse4", 'B' | PARAM_RONLY, &lighthouse},
                                     {NULL, "bcLoco", 'B' | PARAM_RONLY, &loco},
                                     {NULL, "bcFlow2", 'B' | PARAM_RONLY, &flow},
                                     {NULL, NULL, 0, NULL}};

// What the app calls

static const Variable *find(const Variable *table, const char *group, const char *name) {
    for (const char *present = ""; table->name; table++) {
        present = table->group ? table->group : present;
        if (!strcmp(present, group) && !strcmp(table->name, name)) {
            return table;
        }
    }
    return NULL;
}

logVarId_t logGetVarId(const char *group, const char *name) {
    return find(board_logs, group, name);
}
paramVarId_t paramGetVarId(const char *group, const char *name) {
    return find(board_parameters, group, name);
}
float logGetFloat(logVarId_t id) { return *(const float *)id->address; }
float paramGetFloat(paramVarId_t id) { return *(const float *)id->address; }
void paramSetFloat(paramVarId_t id, float value) { *(float *)id->address = value; }
unsigned paramGetUint(paramVarId_t id) {
    return id->type == 'H' ? *(const uint16_t *)id->address : *(const uint8_t *)id->address;
}
void paramSetInt(paramVarId_t id, int value) {
    memcpy(id->address, &value, id->type == 'H' ? 2 : 1);
}

void commanderSetSetpoint(setpoint_t *given, int given_priority) {
    if (given_priority >= priority) {
        setpoint = *given;
        setpoint_time = now;
        priority = given_priority;
    }
}

void commanderRelaxPriority(void) {
    memset(&setpoint, 0, sizeof setpoint);  // the stopped planner takes over
    priority = 0;
}

bool supervisorCanFly(void) { return stage == READY && !board_locked; }
bool supervisorIsArmed(void) { return armed; }
bool supervisorRequestArming(bool arm) {
    armed = arm && (armed || stage == CHECKED);
    return armed == arm;
}

void memoryRegisterHandler(const MemoryHandlerDef_t *handler) { memory = handler; }
void p2pRegisterCB(void (*callback)(P2PPacket *)) { receive = callback; }
bool radiolinkSendP2PPacketBroadcast(P2PPacket *packet) { return board_sent = *packet, true; }
uint64_t configblockGetRadioAddress(void) { return address; }
TickType_t xTaskGetTickCount(void) { return now; }
void vTaskDelayUntil(TickType_t *woken, TickType_t period) { *woken += period; }
void systemWaitStart(void) {}

void *xTaskCreateStatic(void (*run)(void *), const char *name, uint32_t words, void *argument,
                        unsigned task_priority, StackType_t *stack, StaticTask_t *task) {
    (void)run, (void)name, (void)words, (void)argument, (void)task_priority, (void)stack;
    return task;
}

uint32_t crc32CalculateBuffer(const void *bytes, size_t length) {
    uint32_t remainder = UINT32_MAX;
    for (size_t bit = 0; bit < 8 * length; bit++) {
        const uint32_t carry = (remainder ^ (((const uint8_t *)bytes)[bit / 8] >> bit % 8)) & 1;
        remainder = (remainder >> 1) ^ (carry ? 0xEDB88320u : 0);
    }
    return ~remainder;
}

// What the hangar calls

void board_boot(uint64_t radio_address) {
    address = radio_address;
    appInit();
    glas_app_start();
}

// Takes one step of the arming cycle.
static void supervise(bool flying) {
    if (stage == READY && flying) {
        disarming_time = now + LANDED_MS;
    }
    if (board_locked || board_tumbled || (stage > CHECKED && (!armed || now > disarming_time))) {
        stage = UNCHECKED;
        armed = false;
    } else if (stage == UNCHECKED) {
        stage = CHECKED;
        armed = !board_spin_up_ms;
    } else if (stage == CHECKED && armed) {
        stage = SPINNING_UP;
        ready_time = now + (board_spin_up_ms ? board_spin_up_ms + RPM_CHECK_MS : 0);
        disarming_time = now + SPIN_UP_LIMIT_MS;
    } else if (stage == SPINNING_UP && now >= ready_time) {
        stage = READY;
        disarming_time = now + PREFLIGHT_MS;
    }
    supervisor_info = (uint16_t)((stage == CHECKED) | armed << 1 | supervisorCanFly() << 3 |
                                 board_tumbled << 5 | board_locked << 6);
}

static int motor_mode(void) {
    const bool suits = (controller == MELLINGER) == (setpoint.mode.x == modeAbs);
    const bool steered = now - setpoint_time <= STALE_MS && suits;
    if (setpoint.mode.z == modeAbs) {
        return steered ? GLAS_AT_STATE : GLAS_LEVEL;
    }
    if (setpoint.mode.z != modeVelocity) {
        return setpoint.thrust > 0 ? GLAS_AT_THRUST : GLAS_STOPPED;
    }
    return steered && setpoint.mode.x == modeVelocity ? GLAS_AT_VELOCITY : GLAS_LEVEL;
}

// As the Cortex-M4 converts: toward zero, NaN to zero, saturating at 32 bits and then wrapping.
static uint16_t thousandths(float value) {
    value *= 1000.0f;
    return value >= 0x1p31f ? UINT16_MAX : value > -0x1p31f ? (uint16_t)(int32_t)value : 0;
}

static void compress(int16_t *compressed, const float *values, int count) {
    for (int at = 0; at < count; at++) {
        compressed[at] = (int16_t)thousandths(values[at]);
    }
}

void board_step(const BoardSenses *given, BoardDrive *drive) {
    now += GLAS_STEP_MS;
    senses = *given;
    if (estimator != KALMAN) {  // the other one knows only its height, and claims no doubt
        senses.position[0] = senses.position[1] = 0;
        memset(senses.variance, 0, sizeof senses.variance);
    }
    glas_app_step();
    const int mode = motor_mode();
    board_locked = board_locked || (mode != GLAS_STOPPED && now - setpoint_time > LOCKING_MS);
    if (now % SUPERVISOR_MS == 0) {
        supervise(mode != GLAS_STOPPED);
    }
    drive->motors = supervisorCanFly() ? mode : GLAS_STOPPED;
    memcpy(drive->position, &setpoint.position, sizeof drive->position);
    memcpy(drive->velocity, &setpoint.velocity, sizeof drive->velocity);
    memcpy(drive->acceleration, &setpoint.acceleration, sizeof drive->acceleration);
    compress(compressed_state, senses.position, 3);
    compress(compressed_state + 3, senses.velocity, 3);
    compress(compressed_setpoint, drive->position, 3);
    compress(compressed_setpoint + 3, drive->velocity, 3);
    compress(compressed_setpoint + 6, drive->acceleration, 3);
    millivolts = thousandths(senses.battery);
    if (mode == GLAS_AT_THRUST) {
        drive->velocity[2] = setpoint.thrust;
    }
    drive->hover_command = mode == GLAS_AT_STATE ? thrust_scale * mass * GLAS_GRAVITY : base_thrust;
    drive->assumed_drag = (drag[0] + drag[1]) / 2;
    drive->initial_yaw = initial_yaw;
    drive->restart += reset;
    reset = 0;
}

void board_cut_thrust(void) {
    setpoint_t nothing = {0};
    commanderSetSetpoint(&nothing, COMMANDER_PRIORITY_CRTP);
}

void board_deliver(P2PPacket *packet) { receive(packet); }
uint32_t board_memory_size(void) { return memory->getSize(0); }
bool board_read(uint32_t at, uint8_t length, uint8_t *bytes) {
    return memory->read(0, at, length, bytes);
}
bool board_write(uint32_t at, uint8_t length, const uint8_t *bytes) {
    return memory->write(0, at, length, bytes);
}
