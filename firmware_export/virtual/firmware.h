// Stands in for the few parts of the Crazyflie firmware's interface that the app uses.
#ifndef FIRMWARE_H
#define FIRMWARE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Tasks. A virtual board calls the app's steps itself, so the task is never run.
typedef uint32_t TickType_t, StackType_t;
typedef struct {
    uint32_t words[32];
} StaticTask_t;
#define M2T(milliseconds) (milliseconds)
void *xTaskCreateStatic(void (*run)(void *), const char *name, uint32_t words, void *argument,
                        unsigned priority, StackType_t *stack, StaticTask_t *task);
TickType_t xTaskGetTickCount(void);
void vTaskDelayUntil(TickType_t *woken, TickType_t period);
void systemWaitStart(void);
void appInit(void);

// Setpoints
typedef enum { modeDisable, modeAbs, modeVelocity } Mode;
typedef struct {
    struct {
        Mode x, y, z, roll, pitch, yaw;
    } mode;
    struct {
        float x, y, z;
    } position, velocity, acceleration;
    struct {
        float yaw;
    } attitude;
    float thrust;
    uint8_t rest[92];  // so that it takes as much memory as the real one
} setpoint_t;
#define COMMANDER_PRIORITY_CRTP 2
#define COMMANDER_PRIORITY_EXTRX 3
void commanderSetSetpoint(setpoint_t *setpoint, int priority);
void commanderRelaxPriority(void);
bool supervisorCanFly(void);
bool supervisorIsArmed(void);
bool supervisorRequestArming(bool arm);

// Logs and parameters. A type is a letter of Python's struct module.
typedef struct Variable {
    const char *group, *name;
    int type;
    void *address;
} Variable;
typedef const Variable *logVarId_t, *paramVarId_t;
enum { LOG_UINT8 = 'B', LOG_UINT16 = 'H', LOG_UINT32 = 'I', LOG_FLOAT = 'f' };
enum { PARAM_UINT8 = 'B', PARAM_UINT32 = 'I', PARAM_FLOAT = 'f', PARAM_RONLY = 256 };
#define LOG_GROUP_START(group) const Variable app_logs[] = {{#group, NULL, 0, NULL},
#define PARAM_GROUP_START(group) const Variable app_parameters[] = {{#group, NULL, 0, NULL},
#define LOG_ADD(type, name, address) {NULL, #name, type, address},
#define PARAM_ADD LOG_ADD
#define LOG_GROUP_STOP(group) {NULL, NULL, 0, NULL}};
#define PARAM_GROUP_STOP LOG_GROUP_STOP
#define PARAM_VARID_IS_VALID(id) ((id) != NULL)
logVarId_t logGetVarId(const char *group, const char *name);
float logGetFloat(logVarId_t id);
paramVarId_t paramGetVarId(const char *group, const char *name);
unsigned paramGetUint(paramVarId_t id);
void paramSetInt(paramVarId_t id, int value);
float paramGetFloat(paramVarId_t id);
void paramSetFloat(paramVarId_t id, float value);

// Memories
enum { MEM_TYPE_APP = 0x18 };
typedef struct {
    int type;
    uint32_t (*getSize)(uint8_t id);
    bool (*read)(uint8_t id, uint32_t address, uint8_t length, uint8_t *bytes);
    bool (*write)(uint8_t id, uint32_t address, uint8_t length, const uint8_t *bytes);
} MemoryHandlerDef_t;
void memoryRegisterHandler(const MemoryHandlerDef_t *handler);
uint32_t crc32CalculateBuffer(const void *bytes, size_t length);

// The radio
typedef struct {
    uint8_t size, rssi, port, data[60];
} P2PPacket;
bool radiolinkSendP2PPacketBroadcast(P2PPacket *packet);
void p2pRegisterCB(void (*receive)(P2PPacket *));
uint64_t configblockGetRadioAddress(void);

// What a virtual board exchanges with its airframe, as glas/sim/ground_contact.py has it
typedef struct {
    float position[3], velocity[3], variance[3];
    float acceleration, thrust, battery;
} BoardSenses;
typedef struct {
    float motors, position[3], velocity[3], acceleration[3];
    float hover_command, assumed_drag;
    float restart, initial_yaw;  // of the estimator
} BoardDrive;

#endif
