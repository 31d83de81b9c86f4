/* The fuzz targets. libFuzzer drives them, and a unit test replays what it has found. */
#ifndef MD_TESTS_FUZZ_FUZZ_H
#define MD_TESTS_FUZZ_FUZZ_H

#include "base/random.h"
#include "base/text.h"
#include "ir/model.h"
#include "ir/sample.h"

typedef struct fuzz_target {
    const char *name;
    /* Any status is a fair answer. A finding is a crash, a leak, or a call of fuzz_require. */
    md_status (*run)(md_arena *arena, md_str input);
} fuzz_target;

extern const fuzz_target fuzz_targets[]; /* Ends with a zeroed row. */

/* Runs one input, and aborts if it takes more memory than a tiny file may. */
MD_MUST_USE md_status fuzz_run(const fuzz_target *target, md_str input);
/* Aborts, if `status` is an error. */
void fuzz_require(md_status status, const char *what);

/* An input may hold several files: this stands before each one's name, and a newline after it. */
#define FUZZ_FILE_MARK "\n=== "

/* Each file is a copy of its own, so that a read past its end is seen. */
MD_MUST_USE md_status fuzz_split(md_arena *arena, md_str input, md_source *out_files);

/* oracle.c */

typedef struct fuzz_trial {
    md_object *inputs, *outputs;
    size_t input_count;
    bool is_binding; /* Whether the model ran, and must do the same again. */
} fuzz_trial;

/* Runs a model whose types are inferred, and holds its results to those types. */
MD_MUST_USE md_status fuzz_try(md_arena *arena, const md_model *model, md_spread spread,
                               fuzz_trial *out_trial);
/* After rewriting: it must still run, and exact rewrites must have changed nothing. */
MD_MUST_USE md_status fuzz_try_again(md_arena *arena, const md_model *model,
                                     const fuzz_trial *trial);

/* models.c: whole models */
md_status fuzz_model(md_arena *arena, md_str input);
md_status fuzz_pytorch(md_arena *arena, md_str input);
md_status fuzz_graph(md_arena *arena, md_str input);
md_status fuzz_operators(md_arena *arena, md_str input);
md_status fuzz_rules(md_arena *arena, md_str input);
md_status fuzz_definitions(md_arena *arena, md_str input);

/* files.c: other files */
md_status fuzz_yaml(md_arena *arena, md_str input);
md_status fuzz_weights(md_arena *arena, md_str input);
md_status fuzz_review(md_arena *arena, md_str input);
md_status fuzz_checkpoint(md_arena *arena, md_str input);
md_status fuzz_values(md_arena *arena, md_str input);
md_status fuzz_picture(md_arena *arena, md_str input);

/* folder.c */
md_status fuzz_folder(md_arena *arena, md_str input);

/* mutator/: each appends a changed form of its input to `out`, or nothing if it has no idea. */
void fuzz_mutate_text(md_random *random, md_str text, md_str donor, md_text *out);
void fuzz_mutate_protobuf(md_random *random, md_str message, md_text *out);
/* Adds a node that fits a random operator's signature to a graph, as seeds.py lays it out. */
md_status fuzz_add_node(md_arena *arena, md_random *random, md_str graph, md_text *out);

#endif
