// What start.c asks of room.c.
#ifndef TFGO_FRONT_ROOM_H_
#define TFGO_FRONT_ROOM_H_

#include <stdbool.h>
#include <stddef.h>

// Tells whether `ulimit -v` and `ulimit -d` leave Go room to start. If not, it writes the reason.
bool tfgo_has_room_to_start(char* reason, size_t size);

#endif
