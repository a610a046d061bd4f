// The Crazyflie app: carries the firmware's state to the portable pilot, and its setpoints back.
#include <stddef.h>
#include <string.h>

#include "FreeRTOS.h"
#include "app.h"
#include "commander.h"
#include "configblock.h"
#include "crc32.h"
#include "log.h"
#include "mem.h"
#include "param.h"
#include "supervisor.h"
#include "system.h"
#include "task.h"

#include "glas_app.h"

#define STACK_WORDS 640
#define TASK_PRIORITY 1       // below the estimator's, above the idle task's
#define PID_CONTROLLER 1      // of stabilizer.controller
#define BLIND_THRUST 0.96f    // of hovering thrust, for coming down with no estimate at all
#define THRUST_SMOOTHING 0.05f
// Above the radio's, so that the zero thrust which cflib sends on closing cannot drop the drone.
#define SETPOINT_PRIORITY COMMANDER_PRIORITY_EXTRX

// Lets `glas flash` recognise an image.
static const volatile char stamp[] = GLAS_STAMP;

static StackType_t task_stack[STACK_WORDS];
static GlasDrone drone;
static int sender;
static float hover_thrust;

// Shared with the ground station
static uint8_t command, beat, goal_id, state, fault, home, heard, taken_goal_id;
static float goal_x, goal_y, goal_z;
static uint32_t course;
static uint32_t policy = GLAS_POLICY_NUMBER, protocol = GLAS_PROTOCOL;
static volatile bool upload_changed;

static logVarId_t position_ids[3], velocity_ids[3], variance_ids[3], battery_id, thrust_id;
static paramVarId_t controller_id, avoidance_id;

// The upload, as a memory that the radio's task writes

#define SHAPES_AT (offsetof(GlasUpload, atlas) + offsetof(GlasAtlas, shapes))
#define UPLOAD_SIZE (SHAPES_AT + GLAS_MAX_SHAPES * sizeof(GlasShape))

static uint32_t upload_size(const uint8_t id) {
    (void)id;
    return UPLOAD_SIZE;
}

static bool is_in_upload(uint32_t address, uint8_t length) {
    return address <= UPLOAD_SIZE && length <= UPLOAD_SIZE - address;
}

static bool read_upload(const uint8_t id, const uint32_t address, const uint8_t length,
                        uint8_t *bytes) {
    (void)id;
    if (!is_in_upload(address, length)) {
        return false;
    }
    memcpy(bytes, (const uint8_t *)&drone.upload + address, length);
    return true;
}

static bool write_upload(const uint8_t id, const uint32_t address, const uint8_t length,
                         const uint8_t *bytes) {
    (void)id;
    if (!is_in_upload(address, length) || state != GLAS_IDLE) {
        return false;
    }
    upload_changed = true;
    course = 0;
    memcpy((uint8_t *)&drone.upload + address, bytes, length);
    return true;
}

static const MemoryHandlerDef_t upload_memory = {
    .type = MEM_TYPE_APP, .getSize = upload_size, .read = read_upload, .write = write_upload};

static bool is_boolean(const bool *flag) { return *(const uint8_t *)flag <= 1; }

// Returns the upload's checksum if it is whole and meant for this app, or else zero.
static uint32_t verified_upload(void) {
    const GlasUpload *upload = &drone.upload;
    if ((uint32_t)upload->protocol != GLAS_PROTOCOL || !glas_is_flyable(upload) ||
        !is_boolean(&upload->parameters.planar) || !is_boolean(&upload->parameters.inertial)) {
        return 0;
    }
    const size_t skipped = sizeof upload->checksum;
    const size_t length = SHAPES_AT + (size_t)upload->shape_count * sizeof(GlasShape) - skipped;
    const uint32_t checksum = crc32CalculateBuffer((const uint8_t *)upload + skipped, length);
    return checksum == (uint32_t)upload->checksum ? checksum : 0;
}

// The tick

static GlasVec read_vec(const logVarId_t ids[3]) {
    return glas_vec(logGetFloat(ids[0]), logGetFloat(ids[1]), logGetFloat(ids[2]));
}

static GlasSenses read_senses(void) {
    static uint8_t last_beat;
    const uint8_t this_beat = beat;
    const GlasVec variance = read_vec(variance_ids);
    const GlasSenses senses = {
        .position = read_vec(position_ids),
        .velocity = read_vec(velocity_ids),
        .variance = glas_maxf(glas_maxf(variance.x, variance.y), variance.z),
        .battery = logGetFloat(battery_id),
        .loaded = course != 0 && !upload_changed,
        .pid = paramGetUint(controller_id) == PID_CONTROLLER,
        .avoidance = PARAM_VARID_IS_VALID(avoidance_id) && paramGetUint(avoidance_id) != 0,
        .armed = supervisorCanFly(),
        .contact = this_beat != last_beat,
    };
    last_beat = this_beat;
    return senses;
}

static void send_setpoint(const GlasPilot *pilot) {
    static setpoint_t setpoint;
    memset(&setpoint, 0, sizeof setpoint);  // which as it stands stops the motors
    if (pilot->motors == GLAS_AT_VELOCITY) {
        setpoint.mode.x = setpoint.mode.y = setpoint.mode.z = modeVelocity;
        setpoint.mode.yaw = modeVelocity;
        setpoint.velocity.x = pilot->velocity.x;
        setpoint.velocity.y = pilot->velocity.y;
        setpoint.velocity.z = pilot->velocity.z;
    } else if (pilot->motors == GLAS_LEVEL_BLIND) {
        setpoint.mode.roll = setpoint.mode.pitch = modeAbs;
        setpoint.mode.yaw = modeVelocity;
        setpoint.thrust = BLIND_THRUST * hover_thrust;
    }
    commanderSetSetpoint(&setpoint, SETPOINT_PRIORITY);
}

// A drone that is to land needs its setpoints obeyed, whatever has been selected meanwhile.
static void reclaim_control(const GlasSenses *senses) {
    if (!senses->pid) {
        paramSetInt(controller_id, PID_CONTROLLER);
    }
    if (senses->avoidance) {
        paramSetInt(avoidance_id, 0);
    }
}

static void run_tick(void) {
    GlasPilot *pilot = &drone.pilot;
    const int order = __atomic_exchange_n(&command, 0, __ATOMIC_RELAXED);
    const bool was_idle = pilot->state == GLAS_IDLE, was_running = pilot->motors != GLAS_STOPPED;
    if (was_idle) {
        if (order == GLAS_TAKE_OFF) {
            state = GLAS_TAKE_OFF;  // from here on the upload cannot be written
        }
        while (__atomic_exchange_n(&upload_changed, false, __ATOMIC_SEQ_CST)) {
            course = verified_upload();
        }
        memset(&drone.robot, 0, sizeof drone.robot);
        taken_goal_id = goal_id;
    } else if (goal_id != taken_goal_id) {
        const uint8_t id = goal_id;
        if (glas_redirect(&drone, glas_vec(goal_x, goal_y, goal_z))) {
            taken_goal_id = id;
        }
    }

    const GlasSenses senses = read_senses();
    const bool located = glas_pilot_tick(&drone, &senses, order, sender);
    glas_radio_queue(&drone.robot.message, located);

    if (was_idle && pilot->state != GLAS_IDLE) {
        supervisorRequestArming(true);
    }
    if (pilot->motors != GLAS_STOPPED) {
        reclaim_control(&senses);
        send_setpoint(pilot);
    } else if (was_running) {
        send_setpoint(pilot);
        commanderRelaxPriority();
        upload_changed = true;  // goals given in flight have overwritten the upload's
    }
    if (pilot->motors == GLAS_AT_VELOCITY && pilot->state != GLAS_SINK) {
        hover_thrust += THRUST_SMOOTHING * (logGetFloat(thrust_id) - hover_thrust);
    }
    state = (uint8_t)pilot->state;
    fault = (uint8_t)pilot->fault;
    home = pilot->home;
}

void glas_app_step(void) {
    static unsigned step;
    GlasMessage message;
    while (glas_radio_receive(&message)) {
        glas_hear_peer(&drone, &message);
    }
    if (step++ % GLAS_STEPS_PER_TICK == 0) {
        run_tick();
    }
    heard = glas_radio_step();
}

void glas_app_start(void) {
    static const char *const axes[3][3] = {
        {"x", "vx", "varPX"}, {"y", "vy", "varPY"}, {"z", "vz", "varPZ"}};
    for (int axis = 0; axis < 3; axis++) {
        position_ids[axis] = logGetVarId("stateEstimate", axes[axis][0]);
        velocity_ids[axis] = logGetVarId("stateEstimate", axes[axis][1]);
        variance_ids[axis] = logGetVarId("kalman", axes[axis][2]);
    }
    battery_id = logGetVarId("pm", "vbat");
    thrust_id = logGetVarId("stabilizer", "thrust");
    controller_id = paramGetVarId("stabilizer", "controller");
    avoidance_id = paramGetVarId("colAv", "enable");
    drone.controller.learned = stamp[0] != 0;  // always; reading it keeps the stamp in the image
    drone.controller.weights = &glas_weights;
    sender = (int)(configblockGetRadioAddress() & INT_MAX);
    glas_radio_start(sender);
}

static void run_task(void *unused) {
    (void)unused;
    systemWaitStart();
    glas_app_start();
    TickType_t woken = xTaskGetTickCount();
    for (;;) {
        glas_app_step();
        vTaskDelayUntil(&woken, M2T(GLAS_STEP_MS));
    }
}

// Replaces the firmware's own, since a memory must be registered before appMain would run.
void appInit(void) {
    static StaticTask_t task;
    memoryRegisterHandler(&upload_memory);
    xTaskCreateStatic(run_task, "GLAS", STACK_WORDS, NULL, TASK_PRIORITY, task_stack, &task);
}

PARAM_GROUP_START(glas)
PARAM_ADD(PARAM_UINT8, command, &command)
PARAM_ADD(PARAM_UINT8, beat, &beat)
PARAM_ADD(PARAM_FLOAT, goalX, &goal_x)
PARAM_ADD(PARAM_FLOAT, goalY, &goal_y)
PARAM_ADD(PARAM_FLOAT, goalZ, &goal_z)
PARAM_ADD(PARAM_UINT8, goalId, &goal_id)
PARAM_ADD(PARAM_UINT32 | PARAM_RONLY, policy, &policy)
PARAM_ADD(PARAM_UINT32 | PARAM_RONLY, protocol, &protocol)
PARAM_GROUP_STOP(glas)

LOG_GROUP_START(glas)
LOG_ADD(LOG_UINT8, state, &state)
LOG_ADD(LOG_UINT8, fault, &fault)
LOG_ADD(LOG_UINT32, course, &course)
LOG_ADD(LOG_UINT8, heard, &heard)
LOG_ADD(LOG_UINT8, home, &home)
LOG_ADD(LOG_UINT8, goalId, &taken_goal_id)
LOG_GROUP_STOP(glas)
