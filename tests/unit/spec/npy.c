/* Makes .npy files as numpy.save lays them out, with the data from byte 128 on. */
#include "tests/unit/spec/npy.h"

enum { DATA_OFFSET = 128 };

at_text at_test_npy(int version, const char *dtype, const char *fortran, const char *shape,
                    size_t data_bytes)
{
    const size_t start = version == 1 ? 10 : 12;
    const unsigned char preamble[12] = {0x93,
                                        'N',
                                        'U',
                                        'M',
                                        'P',
                                        'Y',
                                        (unsigned char)version,
                                        0,
                                        (unsigned char)(DATA_OFFSET - start)};
    at_text file = {0};
    at_text_add_bytes(&file, preamble, start);
    at_text_format(&file, "{'descr': %s, 'fortran_order': %s, 'shape': %s, }", dtype, fortran,
                   shape);
    at_text_format(&file, "%*s", (int)(DATA_OFFSET - file.length), "\n");
    for (size_t i = 0; i < data_bytes; i++) {
        at_text_add_bytes(&file, "", 1);
    }
    return file;
}
