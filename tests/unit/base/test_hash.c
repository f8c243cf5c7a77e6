/* Files' hashes, which results and captures store, and which therefore must never change. */
#include "tests/unit/support.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/hash.h"

enum { MIB = 1 << 20 };

static void a_file_hashes_as_its_bytes_do_whole_or_in_pieces(void **state)
{
    (void)state;
    static const size_t sizes_bytes[] = {0, 1, 241, MIB, MIB + 1, 2 * MIB + 77};
    char *directory = at_test_directory();
    char *path = at_path_join(directory, "data");
    for (size_t i = 0; i < AT_COUNT(sizes_bytes); i++) {
        const size_t size_bytes = sizes_bytes[i];
        unsigned char *bytes = at_allocate(size_bytes + 1, 1);
        for (size_t j = 0; j < size_bytes; j++) {
            bytes[j] = (unsigned char)(j % 251);
        }
        at_error error;
        assert_ok(at_file_replace(path, bytes, size_bytes, &error), &error);
        at_hash hash;
        assert_true(at_hash_file(path, &hash));
        assert_string_equal(hash.hex, at_hash_bytes(bytes, size_bytes).hex);

        at_text pieces = {0};
        at_text_add(&pieces, "");
        for (size_t start = 0; start < size_bytes; start += MIB) {
            at_text_add(&pieces, at_hash_bytes(bytes + start, AT_MIN(size_bytes - start, MIB)).hex);
        }
        uint64_t read_bytes = 0;
        assert_true(at_hash_file_in_pieces(path, &hash, &read_bytes));
        assert_string_equal(hash.hex, at_hash_bytes(pieces.data, pieces.length).hex);
        assert_int_equal(read_bytes, size_bytes);
        free(pieces.data);
        free(bytes);
    }
    free(path);
    at_test_remove(directory);
}

static void only_regular_files_have_a_hash(void **state)
{
    (void)state;
    char *directory = at_test_directory();
    char *path = at_path_join(directory, "pipe");
    at_hash hash;
    assert_false(at_hash_file(path, &hash));
    assert_int_equal(errno, ENOENT);
    assert_int_equal(mkfifo(path, 0600), 0);
    assert_false(at_hash_file(path, &hash));
    assert_false(at_hash_file(directory, &hash));
    assert_int_equal(errno, EISDIR);
    free(path);
    at_test_remove(directory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_hashes_as_its_bytes_do_whole_or_in_pieces),
        cmocka_unit_test(only_regular_files_have_a_hash)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
