/* Lets the autotune processes of one machine, whoever runs them, take turns on a GPU. */
#pragma once

#include <stdbool.h>

/* False while another process has the turn. Otherwise `descriptor` holds it until it is closed, or
 * is -1 where no lock can be made, since tuning without one beats not tuning. */
bool at_turn_take(const char *uuid, int *descriptor);
