/* libmetadef: loads, rewrites, reviews, saves and runs models.
 *
 * The library keeps no global state, prints nothing and never exits. One thread at a time may use a
 * model and its sessions; separate models work on separate threads. A struct that the library hands
 * out may gain fields at its end in a later release. */
#ifndef METADEF_H
#define METADEF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define METADEF_API __attribute__((visibility("default")))
#define METADEF_CALL METADEF_API __attribute__((warn_unused_result))

METADEF_API const char *metadef_version(void); /* "0.1.0" */

/* Errors. A call gives NULL, or an error that the caller frees. */

typedef struct metadef_error metadef_error;

typedef enum metadef_code {
    METADEF_OK,
    METADEF_ERROR_MEMORY,
    METADEF_ERROR_IO,
    METADEF_ERROR_NOT_FOUND,
    METADEF_ERROR_INVALID,     /* The input breaks its format's rules. */
    METADEF_ERROR_UNSUPPORTED, /* The input may be valid, and the library cannot handle it. */
    METADEF_ERROR_LIMIT,       /* The input passes a stated limit. */
    METADEF_ERROR_MISMATCH,    /* Two results that should agree do not. */
    METADEF_ERROR_USAGE,       /* The call or its options are wrong. */
} metadef_code;

/* Each accepts NULL. A message may hold any bytes of a model's names: escape it for display. */
METADEF_API metadef_code metadef_error_code(const metadef_error *error);
METADEF_API const char *metadef_error_message(const metadef_error *error);
METADEF_API void metadef_error_free(metadef_error *error);

/* Options are those of the command line, without their dashes: "opset", "shape", "device". A call
 * reads the ones that concern it, keeps no reference to them, and takes NULL for the defaults. */

typedef struct metadef_options metadef_options;

METADEF_CALL metadef_error *metadef_options_create(metadef_options **out_options);
METADEF_API void metadef_options_destroy(metadef_options *options); /* Accepts NULL. */
/* `value` is NULL for a flag. An option that takes a list may be set many times. */
METADEF_CALL metadef_error *metadef_options_set(metadef_options *options, const char *name,
                                                const char *value);

/* Models. */

typedef struct metadef_model metadef_model;

/* Reads a model in any format, as it is. Its files stay mapped, and must not be changed in place
 * while it lives. The caller owns *out_model, which is NULL on failure. */
METADEF_CALL metadef_error *metadef_load(const char *path, const metadef_options *options,
                                         metadef_model **out_model);
METADEF_API void metadef_destroy(metadef_model *model); /* Accepts NULL. */

/* Lowers, tidies and lifts it, unless that has been done, and checks it if "verify" is set. It must
 * have no session. After a failure, the model can only be destroyed. */
METADEF_CALL metadef_error *metadef_rewrite(metadef_model *model, const metadef_options *options);

/* Writes .yaml, .onnx or .dot, whole or not at all. Unless "force" is set, it refuses a YAML with
 * decisions or hand edits that this model has not seen. */
METADEF_CALL metadef_error *metadef_save(metadef_model *model, const char *path,
                                         const metadef_options *options);

/* `mdconvert INPUT -o OUTPUT`, which is quicker than the three calls above. `out_report` may be
 * NULL. Otherwise it gets a model that can be inspected and destroyed, and nothing else. */
METADEF_CALL metadef_error *metadef_convert(const char *input, const char *output,
                                            const metadef_options *options,
                                            metadef_model **out_report);

/* Inspecting. What these give is borrowed until the model is rewritten, decided on or destroyed.
 * An index past the end gives NULL. */

typedef struct metadef_value {
    const char *name;
    const char *type; /* "float32[N, 3]" */
    bool has_default;
    int32_t dtype;       /* As ONNX's TensorProto.DataType numbers it; 0 if it is not known. */
    int32_t rank;        /* -1 unless it is a tensor of known rank. */
    const int64_t *dims; /* -1 for a dynamic size. */
} metadef_value;

typedef struct metadef_node {
    const char *id;
    const char *op; /* "onnx.Conv", "nn.Gelu" */
    size_t input_count, output_count;
    const char *const *inputs; /* Values' names, with NULL for one that is left out. */
    const char *const *outputs;
    const char *rewrite; /* NULL, or the id of the one that made it. */
} metadef_node;

typedef struct metadef_record {
    const char *id;
    const char *rule;
    const char *risk;   /* "exact", "low" or "high" */
    const char *status; /* "applied", "pending", "accepted" or "rejected" */
    const char *reason;
    const char *reviewer, *comment; /* Each may be empty. */
    size_t replaced_count;
    const char *const *replaced; /* The ids of the nodes that it took out. */
    bool has_evidence;
    double max_abs_error, cosine;
} metadef_record;

METADEF_API const char *metadef_source_format(const metadef_model *model); /* "onnx", "tflite" */
METADEF_API const metadef_value *metadef_input_at(const metadef_model *model, size_t index);
METADEF_API const metadef_value *metadef_output_at(const metadef_model *model, size_t index);
/* Those of the main graph, in stored order. */
METADEF_API const metadef_node *metadef_node_at(const metadef_model *model, size_t index);
/* The rewrites, in the order that they were made. */
METADEF_API const metadef_record *metadef_record_at(const metadef_model *model, size_t index);
/* Warnings are only ever added, and last as long as the model. */
METADEF_API const char *metadef_warning_at(const metadef_model *model, size_t index);

/* Reviewing. */

typedef enum metadef_verdict { METADEF_ACCEPT, METADEF_REJECT } metadef_verdict;

/* Decides on all the rewrites with these ids, or on none. A rejection undoes the rewrite and those
 * built on it. `reviewer` and `comment` may be NULL. No file changes until the model is saved, but
 * the model is copied to $TMPDIR. A session goes on with the model as it was. */
METADEF_CALL metadef_error *metadef_decide(metadef_model *model, const char *const *ids,
                                           size_t id_count, metadef_verdict verdict,
                                           const char *reviewer, const char *comment);

/* Running. */

typedef enum metadef_kind {
    METADEF_TENSOR,
    METADEF_SEQUENCE,
    METADEF_OPTIONAL, /* It has no item, or one. */
    METADEF_MAP,      /* Its keys are its tensor, and its values are its items. */
} metadef_kind;

typedef struct metadef_string {
    const char *data;
    size_t size_bytes;
} metadef_string;

/* This struct and the next keep their size in every release. */
typedef struct metadef_data {
    metadef_kind kind;
    int32_t dtype;
    int32_t rank;
    const int64_t *dims;
    /* Row-major. Elements under a byte are packed, lowest bits first, and strings are an array of
     * metadef_string. */
    const void *elements;
    size_t size_bytes;
    size_t item_count;
    const struct metadef_data *items;
} metadef_data;

typedef struct metadef_input {
    const char *name;
    metadef_data data;
} metadef_input;

typedef struct metadef_session metadef_session;

/* Opens the devices. A node that falls back becomes a warning of the model when it is first run.
 * Destroy a session before its model. */
METADEF_CALL metadef_error *metadef_session_create(metadef_model *model,
                                                   const metadef_options *options,
                                                   metadef_session **out_session);
METADEF_API void metadef_session_destroy(metadef_session *session); /* Accepts NULL. */
METADEF_API const char *metadef_session_device(const metadef_session *session);

/* Gives one result for each of the model's outputs. They are valid until the next run begins, and
 * for no longer than the inputs: copy one in order to feed it back. */
METADEF_CALL metadef_error *metadef_session_run(metadef_session *session,
                                                const metadef_input *inputs, size_t input_count,
                                                const metadef_data **out_results,
                                                size_t *out_result_count);

#ifdef __cplusplus
}
#endif

#endif
