/* Converts a model, rejects its risky rewrites, saves it, and runs it on zeros.
 * Usage: convert_and_run MODEL OUTPUT.yaml */
#include <metadef.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FLOAT32 = 1, MOST_INPUTS = 16, MOST_RANK = 8 };

static void check(metadef_error *error) {
    if (!error)
        return;
    fprintf(stderr, "%s\n", metadef_error_message(error));
    metadef_error_free(error);
    exit(1);
}

static const metadef_record *first_pending(const metadef_model *model) {
    const metadef_record *record;
    for (size_t i = 0; (record = metadef_record_at(model, i)); i++)
        if (strcmp(record->status, "pending") == 0)
            break;
    return record;
}

/* Every dynamic size becomes 1. The caller frees the elements. */
static metadef_input zeros_for(const metadef_value *value, int64_t *dims) {
    if (value->dtype != FLOAT32 || value->rank < 0 || value->rank > MOST_RANK) {
        fprintf(stderr, "this example feeds only float32, and %s is %s\n", value->name,
                value->type);
        exit(1);
    }
    size_t count = 1;
    for (int axis = 0; axis < value->rank; axis++) {
        dims[axis] = value->dims[axis] < 0 ? 1 : value->dims[axis];
        count *= (size_t)dims[axis];
    }
    metadef_data data = {.kind = METADEF_TENSOR,
                         .dtype = FLOAT32,
                         .rank = value->rank,
                         .dims = dims,
                         .elements = calloc(count, sizeof(float)),
                         .size_bytes = count * sizeof(float)};
    return (metadef_input){value->name, data};
}

static void run_on_zeros(metadef_model *model) {
    metadef_input inputs[MOST_INPUTS];
    int64_t dims[MOST_INPUTS][MOST_RANK];
    size_t input_count = 0;
    const metadef_value *value;
    for (size_t i = 0; input_count < MOST_INPUTS && (value = metadef_input_at(model, i)); i++) {
        if (value->has_default)
            continue;
        inputs[input_count] = zeros_for(value, dims[input_count]);
        input_count++;
    }

    metadef_session *session;
    const metadef_data *results;
    size_t result_count;
    check(metadef_session_create(model, NULL, &session));
    check(metadef_session_run(session, inputs, input_count, &results, &result_count));
    for (size_t i = 0; i < result_count; i++)
        if (results[i].dtype == FLOAT32 && results[i].size_bytes > 0)
            printf("%s starts with %g\n", metadef_output_at(model, i)->name,
                   *(const float *)results[i].elements);
    metadef_session_destroy(session);
    for (size_t i = 0; i < input_count; i++)
        free((void *)inputs[i].data.elements);
}

int main(int count, char **arguments) {
    if (count != 3) {
        fputs("Usage: convert_and_run MODEL OUTPUT.yaml\n", stderr);
        return 2;
    }
    metadef_model *model;
    check(metadef_load(arguments[1], NULL, &model));
    check(metadef_rewrite(model, NULL));
    for (const metadef_record *record; (record = first_pending(model));) {
        printf("rejecting %s: %s\n", record->id, record->reason);
        check(metadef_decide(model, &record->id, 1, METADEF_REJECT, NULL, "too risky"));
    }
    check(metadef_save(model, arguments[2], NULL));
    run_on_zeros(model);
    metadef_destroy(model);
    return 0;
}
