// Flies one virtual board while its radio and its memory are fed what a file holds.
#include <stdio.h>
#include <string.h>

#include "firmware.h"

extern float board_senses[9], board_drive[4];
extern const Variable app_parameters[];
void board_boot(uint64_t address), board_step(void), board_deliver(P2PPacket *packet);
bool board_write(uint32_t at, uint8_t length, const uint8_t *bytes);
bool board_read(uint32_t at, uint8_t length, uint8_t *bytes);

// Each event is a kind and 63 bytes. It prints the number of steps with the motors on.
int main(void) {
    uint8_t event[64];
    uint32_t address;
    int flown = 0;
    board_boot(0xE7E7E7E701);
    while (fread(event, sizeof event, 1, stdin) == 1) {
        memcpy(&address, event + 1, sizeof address);
        if (event[0] == 'p') {
            P2PPacket packet;
            memcpy(&packet, event + 1, sizeof packet);
            board_deliver(&packet);
        } else if (event[0] == 'w') {
            board_write(address, event[5] % 58, event + 6);
        } else if (event[0] == 'r') {
            board_read(address, event[5] % 58, event + 6);
        } else if (event[0] == 'v') {
            const Variable *parameter = &app_parameters[1 + address % 6];
            memcpy(parameter->address, event + 6, parameter->type == 'f' ? 4 : 1);
        } else if (event[0] == 'e') {
            memcpy(board_senses, event + 1, sizeof board_senses);
        } else {
            board_step();
            flown += board_drive[0] != 0;
            for (int axis = 0; axis < 3 && board_drive[0] == 1; axis++) {
                board_senses[3 + axis] += 0.025f * (board_drive[1 + axis] - board_senses[3 + axis]);
                board_senses[axis] += 0.005f * board_senses[3 + axis];
            }
        }
    }
    printf("%d\n", flown);
    return 0;
}
