/* The names of what can become of a configuration. */
#include "tuner/results/outcome.h"

#include <strings.h>

static const char *const names[AT_CONFIG_STATUS_COUNT] = {
    "ok", "refused", "compile_failed", "launch_failed", "wrong_result", "crashed", "timed_out"};

const char *at_config_status_name(at_config_status status)
{
    return names[status];
}

bool at_config_status_parse(const char *name, at_config_status *status)
{
    for (int i = 0; i < AT_CONFIG_STATUS_COUNT; i++) {
        if (strcasecmp(name, names[i]) == 0) {
            *status = (at_config_status)i;
            return true;
        }
    }
    return false;
}
