/* Tells the parent that the worker is alive. */
#include "tuner/worker/pulse.h"

#include <math.h>

#include "base/clock.h"
#include "tuner/backend/channel.h"
#include "tuner/backend/protocol.h"

void at_pulse_send(at_pulse *pulse)
{
    const double now_s = at_now_s();
    if (now_s - pulse->sent_at_s >= AT_PULSE_PERIOD_S) {
        pulse->sent_at_s = now_s;
        at_channel_send(AT_WORKER_SOCKET, AT_MESSAGE_PULSE, &(at_text){0}, INFINITY);
    }
}
