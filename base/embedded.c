/* Finds files that the build put inside the program. */
#include "base/embedded.h"

#include <string.h>

const at_embedded_file *at_embedded_find(const at_embedded_file *table, const char *name)
{
    for (; table->name; table++) {
        if (strcmp(table->name, name) == 0) {
            return table;
        }
    }
    return NULL;
}
