/* Messages arrive whole, and no peer can make the other wait past its deadline. */
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "tests/unit/support.h"
#include "tuner/backend/channel.h"

enum { KIND = 7, HEAD_BYTES = 16, MORE_THAN_A_SOCKET_HOLDS = 8 << 20 };

typedef struct {
    int ends[2];
    at_text sent;
    at_text received;
    uint32_t kind;
} pair;

static int set_up(void **state)
{
    pair *p = at_allocate(1, sizeof *p);
    *state = p;
    return socketpair(AF_UNIX, SOCK_STREAM, 0, p->ends);
}

static int tear_down(void **state)
{
    pair *p = *state;
    close(p->ends[0]);
    close(p->ends[1]);
    free(p->sent.data);
    free(p->received.data);
    free(p);
    return 0;
}

static at_channel_status send_by(pair *p, double deadline_s)
{
    return at_channel_send(p->ends[0], KIND, &p->sent, deadline_s);
}

static at_channel_status receive_by(pair *p, double deadline_s)
{
    return at_channel_receive(p->ends[1], &p->kind, &p->received, deadline_s);
}

static void make_large(at_text *text)
{
    for (uint64_t i = 0; text->length < MORE_THAN_A_SOCKET_HOLDS; i++) {
        at_text_add_bytes(text, &i, sizeof i);
    }
}

static void *send_patiently(void *p)
{
    send_by(p, INFINITY);
    return NULL;
}

static void a_large_message_arrives_whole(void **state)
{
    pair *p = *state;
    make_large(&p->sent);
    pthread_t sender;
    assert_int_equal(pthread_create(&sender, NULL, send_patiently, p), 0);
    assert_int_equal(receive_by(p, INFINITY), AT_CHANNEL_OK);
    pthread_join(sender, NULL);
    assert_int_equal(p->kind, KIND);
    assert_int_equal(p->received.length, p->sent.length);
    assert_memory_equal(p->received.data, p->sent.data, p->sent.length);
}

static void what_has_arrived_is_read_even_after_the_deadline(void **state)
{
    pair *p = *state;
    at_text_add(&p->received, "earlier");
    assert_int_equal(send_by(p, INFINITY), AT_CHANNEL_OK);
    assert_int_equal(receive_by(p, at_now_s() - 1), AT_CHANNEL_OK);
    assert_int_equal(p->received.length, 0);
    assert_int_equal(receive_by(p, at_now_s() - 1), AT_CHANNEL_SILENT);
}

static void half_a_message_blocks_neither_side(void **state)
{
    pair *p = *state;
    make_large(&p->sent);
    assert_int_equal(send_by(p, at_now_s() + 0.01), AT_CHANNEL_SILENT);
    assert_int_equal(receive_by(p, at_now_s() + 0.01), AT_CHANNEL_SILENT);
}

static void a_closed_peer_is_noticed_without_a_signal(void **state)
{
    pair *p = *state;
    shutdown(p->ends[0], SHUT_WR);
    assert_int_equal(send_by(p, INFINITY), AT_CHANNEL_CLOSED);
    assert_int_equal(receive_by(p, INFINITY), AT_CHANNEL_CLOSED);
}

static void a_wrong_mark_or_an_absurd_length_is_garbled(void **state)
{
    pair *p = *state;
    static const size_t spoilt_bytes[] = {0, HEAD_BYTES - 4};
    for (size_t i = 0; i < AT_COUNT(spoilt_bytes); i++) {
        char head[HEAD_BYTES];
        assert_int_equal(send_by(p, INFINITY), AT_CHANNEL_OK);
        assert_int_equal(read(p->ends[1], head, sizeof head), sizeof head);
        memset(head + spoilt_bytes[i], 0xFF, 4);
        assert_int_equal(write(p->ends[0], head, sizeof head), sizeof head);
        assert_int_equal(receive_by(p, INFINITY), AT_CHANNEL_GARBLED);
    }
}

#define PAIR_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        PAIR_TEST(a_large_message_arrives_whole),
        PAIR_TEST(what_has_arrived_is_read_even_after_the_deadline),
        PAIR_TEST(half_a_message_blocks_neither_side),
        PAIR_TEST(a_closed_peer_is_noticed_without_a_signal),
        PAIR_TEST(a_wrong_mark_or_an_absurd_length_is_garbled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
