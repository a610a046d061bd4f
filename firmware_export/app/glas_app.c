// The Crazyflie app: carries the firmware's state to the portable pilot, and its setpoints back.
#include <stddef.h>
#include <string.h>

#include "FreeRTOS.h"
#include "app.h"
#include "configblock.h"
#include "crc32.h"
#include "log.h"
#include "mem.h"
#include "param.h"
#include "supervisor.h"
#include "system.h"
#include "task.h"

#include "glas_app.h"

#define STACK_WORDS 768
#define TASK_PRIORITY 1       // below the estimator's, above the idle task's

// Lets `glas flash` recognise an image.
static const volatile char stamp[] = GLAS_STAMP;

static StackType_t task_stack[STACK_WORDS];
static GlasAppState app;

// Shared with the ground station
static uint8_t command, beat, goal_id, state, fault, home, heard, taken_goal_id, violations;
static float goal_x, goal_y, goal_z;
static uint32_t course;
static GlasVec reference;  // where the drone should be now [mm], so that it can be sent in 16 bits
static uint16_t packets;   // heard from other drones
static uint32_t policy = GLAS_POLICY_NUMBER, protocol = GLAS_PROTOCOL;
static volatile bool upload_changed;

static logVarId_t position_ids[3], velocity_ids[3], variance_ids[3], battery_id, thrust_id, lift_id;
static paramVarId_t avoidance_id, least_thrust_id, low_voltage_id;

// The upload, as a memory that the radio's task writes

#define SHAPES_AT (offsetof(GlasUpload, obstacles) + offsetof(GlasObstacleList, shapes))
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
    memcpy(bytes, (const uint8_t *)&app.upload + address, length);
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
    memcpy((uint8_t *)&app.upload + address, bytes, length);
    return true;
}

static const MemoryHandlerDef_t upload_memory = {
    .type = MEM_TYPE_APP, .getSize = upload_size, .read = read_upload, .write = write_upload};

static bool is_boolean(const bool *flag) { return *(const uint8_t *)flag <= 1; }

// Returns the upload's checksum if it is whole and meant for this app, or else zero.
static uint32_t verified_upload(void) {
    const GlasUpload *upload = &app.upload;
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

// Between ticks, what a single reading would miss
static float lift_sum, level_variance;
static bool fixed;

static void sample_senses(void) {
    const GlasVec variance = read_vec(variance_ids);
    fixed = fixed || variance.x + variance.y < level_variance;
    level_variance = variance.x + variance.y;
    lift_sum += logGetFloat(lift_id) + 1.0f;
}

static GlasSenses read_senses(void) {
    static uint8_t last_beat;
    const uint8_t this_beat = beat;
    const GlasVec variance = read_vec(variance_ids);
    const GlasSenses senses = {
        .position = read_vec(position_ids),
        .velocity = read_vec(velocity_ids),
        .variance = glas_maxf(glas_maxf(variance.x, variance.y), variance.z),
        .lift = lift_sum / GLAS_STEPS_PER_TICK,
        .thrust = logGetFloat(thrust_id),
        .least_thrust = (float)paramGetUint(least_thrust_id),
        .battery = logGetFloat(battery_id),
        .low_voltage = paramGetFloat(low_voltage_id),
        .fixed = fixed,
        .loaded = course != 0 && !upload_changed,
        .overruled = glas_motors_overruled(),
        .avoidance = PARAM_VARID_IS_VALID(avoidance_id) && paramGetUint(avoidance_id) != 0,
        .armed = supervisorIsArmed() && supervisorCanFly(),
        .contact = this_beat != last_beat,
    };
    last_beat = this_beat;
    lift_sum = 0.0f;
    fixed = false;
    return senses;
}

// Arming afresh keeps the supervisor's timers, which disarm a waiting drone, out of the take-off.
static void manage_arming(const GlasPilot *pilot, bool was_idle) {
    if (was_idle != (pilot->state == GLAS_IDLE)) {
        supervisorRequestArming(false);
    } else if (pilot->state == GLAS_TAKE_OFF && pilot->motors == GLAS_STOPPED) {
        supervisorRequestArming(true);  // refused until the supervisor is ready for it
    }
}

static void prepare_on_ground(int order) {
    if (order == GLAS_TAKE_OFF) {
        state = GLAS_TAKE_OFF;  // from here on the upload cannot be written
        memset(&app.robot, 0, sizeof app.robot);
    }
    while (__atomic_exchange_n(&upload_changed, false, __ATOMIC_SEQ_CST)) {
        course = verified_upload();
        if (course) {
            glas_radio_join((uint16_t)app.upload.flight);
        }
    }
    taken_goal_id = goal_id;
}

static void run_tick(void) {
    GlasPilot *pilot = &app.pilot;
    const int order = __atomic_exchange_n(&command, 0, __ATOMIC_RELAXED);
    const bool was_idle = pilot->state == GLAS_IDLE, was_running = pilot->motors != GLAS_STOPPED;
    if (was_idle) {
        prepare_on_ground(order);
    } else if (goal_id != taken_goal_id) {
        const uint8_t id = goal_id;
        if (glas_redirect(&app, glas_vec(goal_x, goal_y, goal_z))) {
            taken_goal_id = id;
        }
    }

    const GlasSenses senses = read_senses();
    glas_pilot_tick(&app, &senses, order);
    if (pilot->located) {
        glas_radio_queue(&app.robot.message);
    }

    manage_arming(pilot, was_idle);
    if (pilot->motors != GLAS_STOPPED) {
        if (senses.avoidance) {  // a drone that is to land needs its setpoints obeyed
            paramSetInt(avoidance_id, 0);
        }
        glas_motors_drive(pilot);
    } else if (was_running) {
        glas_motors_stop();
        upload_changed = true;  // goals given in flight have overwritten the upload's
    }
    state = (uint8_t)pilot->state;
    fault = (uint8_t)pilot->fault;
    home = pilot->home;
    violations = (uint8_t)glas_min(app.robot.tracker.violations, UINT8_MAX);
}

// A tick says where the drone should be by the next one. The log's reference gets there in even
// steps, so that it is current whenever the log is sampled.
static void advance_logged_reference(unsigned steps_left) {
    if (app.pilot.state == GLAS_IDLE) {
        return;
    }
    GlasVec next = glas_expected_position(&app.setup.parameters, &app.robot.tracker);
    if (app.upload.parameters.planar) {
        next.z = app.pilot.height;
    }
    next = glas_scale(next, 1000.0f);
    const float share = (float)steps_left / (float)(steps_left + 1);
    reference = steps_left ? glas_add(next, glas_scale(glas_sub(reference, next), share)) : next;
}

void glas_app_step(void) {
    static unsigned step;
    GlasMessage message;
    while (glas_radio_receive(&message)) {
        glas_hear_peer(&app, &message);
        packets++;
    }
    sample_senses();
    advance_logged_reference(GLAS_STEPS_PER_TICK - 1 - step % GLAS_STEPS_PER_TICK);
    if (++step % GLAS_STEPS_PER_TICK == 0) {
        run_tick();
    } else if (app.pilot.motors == GLAS_AT_STATE) {
        glas_advance_setpoint(&app.pilot.full_state, GLAS_STEP_MS / 1000.0f);
        glas_motors_send(&app.pilot);
    }
    heard = glas_radio_step();
}

// The estimator assumes no drag unless it is told. A calibrated vehicle's tracker relies on its own
// figure. Otherwise a lab that has set one keeps it.
static void assume_drag(const char *name) {
    const paramVarId_t id = paramGetVarId("kalman", name);
    if (PARAM_VARID_IS_VALID(id) && glas_weights.residual.drag > 0.0f) {
        paramSetFloat(id, glas_weights.residual.drag);
    } else if (PARAM_VARID_IS_VALID(id) && paramGetFloat(id) == 0.0f) {
        paramSetFloat(id, GLAS_DRAG);
    }
}

void glas_app_start(void) {
    static const char *const axes[3][3] = {
        {"x", "vx", "varX"}, {"y", "vy", "varY"}, {"z", "vz", "varZ"}};
    for (int axis = 0; axis < 3; axis++) {
        position_ids[axis] = logGetVarId("stateEstimate", axes[axis][0]);
        velocity_ids[axis] = logGetVarId("stateEstimate", axes[axis][1]);
        variance_ids[axis] = logGetVarId("kalman", axes[axis][2]);
    }
    battery_id = logGetVarId("pm", "vbat");
    thrust_id = logGetVarId("stabilizer", "thrust");
    lift_id = logGetVarId("stateEstimate", "az");
    least_thrust_id = paramGetVarId("posCtlPid", "thrustMin");
    low_voltage_id = paramGetVarId("pm", "lowVoltage");
    assume_drag("dragB_x");
    assume_drag("dragB_y");
    avoidance_id = paramGetVarId("colAv", "enable");
    app.setup.learned = stamp[0] != 0;  // always; reading it keeps the stamp in the image
    app.setup.weights = &glas_weights;
    glas_motors_start();
    glas_radio_start((uint32_t)configblockGetRadioAddress());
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
LOG_ADD(LOG_UINT8, violations, &violations)
LOG_ADD(LOG_UINT16, packets, &packets)
LOG_ADD(LOG_UINT8, motors, &app.pilot.motors)  // its low byte, which comes first
LOG_ADD(LOG_FLOAT, refX, &reference.x)
LOG_ADD(LOG_FLOAT, refY, &reference.y)
LOG_ADD(LOG_FLOAT, refZ, &reference.z)
LOG_GROUP_STOP(glas)
