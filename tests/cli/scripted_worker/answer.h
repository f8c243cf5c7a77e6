/* A scripted worker's answer to one request, and the ways of spoiling it. */
#pragma once

#include "tuner/backend/protocol.h"

typedef struct {
    at_reply reply;
    double *values;
    size_t value_count;
    const char *flaw; /* a rule's action; one that names no flaw changes nothing */
} at_answer;

void at_answer_send(at_answer *answer);
