/* What libFuzzer calls. $FUZZ_TARGET names the target. Time is counted on the CPU, so that a busy
 * machine makes no false finding. */
#include "tests/fuzz/fuzz.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

/* A tiny file may take 2 s, and this build is 10 to 50 times slower than a release. */
enum { MOST_SECONDS = 20 };

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

static const fuzz_target *target = fuzz_targets;
/* An earlier input, from which words and lines are taken. */
static char donor[1 << 16];
static size_t donor_size;

static void on_hang(int signal_number) {
    abort();
}

/* `ulimit -St` ends a campaign, and this signal makes libFuzzer print its figures and leave. */
static void on_time_used(int signal_number) {
    raise(SIGUSR1);
}

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    while (target->name && !md_str_is(md_str_of(getenv("FUZZ_TARGET")), target->name))
        target++;
    if (!target->name) {
        fputs("FUZZ_TARGET must be one of:", stderr);
        for (target = fuzz_targets; target->name; target++)
            fprintf(stderr, " %s", target->name);
        fputs("\n", stderr);
        exit(2);
    }
    signal(SIGVTALRM, on_hang);
    signal(SIGXCPU, on_time_used);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {MOST_SECONDS}}, NULL);
    md_status_free(fuzz_run(target, (md_str){(const char *)data, size}));
    return 0;
}

/* The contents of the file that a random byte lies in. */
static md_str pick_file(md_random *random, md_str input) {
    const md_str mark = MD_STR(FUZZ_FILE_MARK);
    const char *place = input.data + md_random_below(random, input.size + 1);
    for (;;) {
        if (md_str_starts_with(input, mark.data)) {
            input = md_str_slice(input, mark.size, input.size);
            md_str_cut(&input, '\n');
        }
        md_str file = md_str_slice(input, 0, md_str_find(input, mark));
        if (file.size == input.size || place <= file.data + file.size)
            return file;
        input = md_str_slice(input, file.size, input.size);
    }
}

static bool is_text(md_str file) {
    size_t odd_count = 0;
    for (size_t i = 0; i < file.size; i++)
        odd_count += (uint8_t)file.data[i] < ' ' && file.data[i] != '\n';
    return odd_count * 50 <= file.size;
}

/* Sizes and offsets in a binary file: a word is changed, and nothing moves. */
static void mutate_word(md_random *random, md_str file, md_text *out) {
    size_t at = md_random_below(random, file.size / 4 + 1) * 4;
    uint32_t word = (uint32_t)md_random_below(random, 12) - 2;
    if (md_random_below(random, 2))
        word = (1U << md_random_below(random, 32)) - (word & 1);
    md_text_add_str(out, md_str_slice(file, 0, at));
    md_text_add_str(out, (md_str){(const char *)&word, sizeof word});
    md_text_add_str(out, md_str_slice(file, at + sizeof word, file.size));
}

static bool takes_graphs(void) {
    return target->run == fuzz_graph || target->run == fuzz_operators;
}

static md_status mutate(md_arena *arena, md_random *random, md_str input, md_str *out_input) {
    md_text *out;
    MD_TRY(md_text_create(arena, &out));
    md_str file = pick_file(random, input);
    size_t start = file.size ? (size_t)(file.data - input.data) : input.size;
    md_text_add_str(out, md_str_slice(input, 0, start));
    if (takes_graphs() && md_random_below(random, 5) == 0)
        MD_TRY(fuzz_add_node(arena, random, file, out));
    else if (file.size && is_text(file))
        fuzz_mutate_text(random, file,
                         md_random_below(random, 2) ? file : (md_str){donor, donor_size}, out);
    else
        fuzz_mutate_protobuf(random, file, out);
    if (out->size == start)
        mutate_word(random, file, out);
    md_text_add_str(out, md_str_slice(input, start + file.size, input.size));
    if (md_random_below(random, 8) == 0 && file.size && file.size <= sizeof donor)
        memcpy(donor, file.data, donor_size = file.size);
    *out_input = md_text_str(out);
    return md_text_status(out);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    md_random random = {seed};
    /* Raw bytes are for the parsers. The targets that go beyond them gain little from those. */
    if (md_random_below(&random, takes_graphs() ? 30 : 4) == 0)
        return LLVMFuzzerMutate(data, size, capacity);
    md_arena arena;
    md_arena_init(&arena, md_system_allocator());
    md_str changed = {0};
    fuzz_require(mutate(&arena, &random, (md_str){(const char *)data, size}, &changed), "mutating");
    if (changed.size <= capacity)
        memcpy(data, changed.data, size = changed.size);
    md_arena_deinit(&arena);
    return size;
}
