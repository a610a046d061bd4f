// One virtual Crazyflie's firmware: as much as the app needs, with the rules that can drop a drone.
#include <string.h>

#include "firmware.h"
#include "glas_app.h"

#define STALE_MS 500    // a setpoint this old levels the drone out
#define LOCKING_MS 2000  // and one this old stops the motors until a reboot
#define MELLINGER 2

float board_senses[9];  // position, velocity, variance, battery, thrust
float board_drive[4];   // what the motors do; then a velocity, or a thrust in its last place
bool board_locked;
P2PPacket board_sent;  // its size is zero once it has been delivered

static uint64_t address;
static uint8_t controller = 1, estimator = 2, avoidance;
static uint32_t now, setpoint_time;
static setpoint_t setpoint;
static int priority;
static bool armed = true;
static const MemoryHandlerDef_t *memory;
static void (*receive)(P2PPacket *);

const Variable board_logs[] = {
    {"stateEstimate", "x", 'f', &board_senses[0]},  {"stateEstimate", "y", 'f', &board_senses[1]},
    {"stateEstimate", "z", 'f', &board_senses[2]},  {"stateEstimate", "vx", 'f', &board_senses[3]},
    {"stateEstimate", "vy", 'f', &board_senses[4]}, {"stateEstimate", "vz", 'f', &board_senses[5]},
    {"kalman", "varPX", 'f', &board_senses[6]},     {"kalman", "varPY", 'f', &board_senses[6]},
    {"kalman", "varPZ", 'f', &board_senses[6]},     {"pm", "vbat", 'f', &board_senses[7]},
    {"stabilizer", "thrust", 'f', &board_senses[8]}, {NULL, NULL, 0, NULL}};
const Variable board_parameters[] = {{"stabilizer", "controller", 'B', &controller},
                                     {"stabilizer", "estimator", 'B', &estimator},
                                     {"colAv", "enable", 'B', &avoidance},
                                     {NULL, NULL, 0, NULL}};

// What the app calls

static const Variable *find(const Variable *table, const char *group, const char *name) {
    while (table->name && (strcmp(table->group, group) || strcmp(table->name, name))) {
        table++;
    }
    return table->name ? table : NULL;
}

logVarId_t logGetVarId(const char *group, const char *name) {
    return find(board_logs, group, name);
}
paramVarId_t paramGetVarId(const char *group, const char *name) {
    return find(board_parameters, group, name);
}
float logGetFloat(logVarId_t id) { return *(const float *)id->address; }
unsigned paramGetUint(paramVarId_t id) { return *(const uint8_t *)id->address; }
void paramSetInt(paramVarId_t id, int value) { *(uint8_t *)id->address = (uint8_t)value; }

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

bool supervisorCanFly(void) { return armed && !board_locked; }
bool supervisorRequestArming(bool arm) { return armed = arm, true; }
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

void board_step(void) {
    now += GLAS_STEP_MS;
    glas_app_step();
    const bool flying = setpoint.mode.z == modeVelocity || setpoint.thrust > 0;
    board_locked = board_locked || (flying && now - setpoint_time > LOCKING_MS);
    const bool steered = now - setpoint_time <= STALE_MS && controller != MELLINGER;
    const bool by_velocity = setpoint.mode.z == modeVelocity;
    board_drive[0] = !flying || !supervisorCanFly() ? GLAS_STOPPED
                     : by_velocity                  ? GLAS_AT_VELOCITY
                                                    : GLAS_LEVEL_BLIND;
    board_drive[1] = steered ? setpoint.velocity.x : board_senses[3];
    board_drive[2] = steered ? setpoint.velocity.y : board_senses[4];
    board_drive[3] = by_velocity ? setpoint.velocity.z : setpoint.thrust;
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
