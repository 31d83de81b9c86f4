/* Writes a node from its operator's definition, so that every operator is reached. */
#include "tests/fuzz/fuzz.h"

#include "base/number.h"
#include "ir/opdef.h"

typedef struct maker {
    md_random *random;
    md_text *inputs, *constants, *node;
    size_t value_count; /* Values are v0, v1 and so on. */
    md_dtype dtype;     /* What most of the node's inputs share. */
    size_t rank, size;
} maker;

static size_t pick(maker *self, size_t count) {
    return md_random_below(self->random, count);
}

static void add_numbers(maker *self, md_text *text, size_t count, bool are_floats) {
    static const int numbers[] = {0, 1, 1, 1, 2, 2, 3, -1};
    for (size_t i = 0; i < count; i++)
        md_text_format(text, "%s%d%s", i ? ", " : "", numbers[pick(self, MD_COUNT_OF(numbers))],
                       are_floats ? ".5" : "");
}

static md_dtype pick_dtype(maker *self, const md_port_def *port) {
    md_dtype dtype = self->dtype;
    for (int tries = 0; tries < 100 && !md_type_set_has_tensor(&port->types, dtype); tries++)
        dtype = tries ? (md_dtype)(1 + pick(self, MD_DTYPE_COUNT - 1)) : MD_INT64;
    return dtype;
}

static void add_input(maker *self, const md_port_def *port, bool is_first) {
    if (self->value_count && pick(self, is_first ? 2 : 8) == 0) {
        md_text_format(self->node, "v%zu, ", pick(self, self->value_count));
        return;
    }
    md_dtype dtype = pick_dtype(self, port);
    size_t rank = is_first || (dtype == self->dtype && pick(self, 2)) ? self->rank : pick(self, 3);
    if (port->min_rank > 0 && rank < (size_t)port->min_rank)
        rank = (size_t)port->min_rank;
    if (port->max_rank >= 0 && rank > (size_t)port->max_rank)
        rank = (size_t)port->max_rank;
    bool is_constant = rank < 3 && pick(self, is_first ? 4 : 2) == 0;
    md_text *text = is_constant ? self->constants : self->inputs;
    md_text_format(text, "  - {name: v%zu, dtype: %s, shape: [", self->value_count,
                   md_dtype_name(dtype));
    size_t count = 1;
    for (size_t axis = 0; axis < rank; axis++) {
        size_t size = pick(self, 4) ? self->size : pick(self, 5);
        md_text_format(text, "%s%zu", axis ? ", " : "", size);
        count *= size;
    }
    if (is_constant) {
        md_text_add(text, "], value: [");
        add_numbers(self, text, count, md_dtype_is_float(dtype));
    }
    md_text_add(text, "]}\n");
    md_text_format(self->node, "v%zu, ", self->value_count++);
}

static void add_attribute(maker *self, const md_attr_def *def) {
    if (def->kind > MD_ATTR_STRING || (!def->is_required && pick(self, 2)))
        return;
    md_text_format(self->node, "%.*s: %s", MD_STR_ARG(def->name), def->is_list ? "[" : "");
    size_t count = !def->is_list ? 1 : pick(self, 2) ? self->size : pick(self, 5);
    size_t choices = md_attr_count(def->values, MD_ATTR_STRING);
    if (choices) {
        md_str choice = def->values->strings[pick(self, choices)];
        md_text_format(self->node, "%.*s", MD_STR_ARG(choice));
    } else {
        add_numbers(self, self->node, count, def->kind == MD_ATTR_FLOAT);
    }
    md_text_add(self->node, def->is_list ? "], " : ", ");
}

static void add_node(maker *self, const md_opdef *def, const md_signature *signature) {
    md_text_format(self->node, "  - {op: %s, opset: %d, inputs: [", def->name.data,
                   signature->version);
    for (size_t i = 0; i < signature->inputs.count; i++) {
        const md_port_def *port = &signature->inputs.items[i];
        if (port->is_optional && pick(self, 2))
            md_text_add(self->node, "null, ");
        else
            for (size_t left = port->is_variadic ? 1 + pick(self, 3) : 1; left > 0; left--)
                add_input(self, port, i == 0);
    }
    md_text_add(self->node, "], outputs: [");
    for (size_t i = 0; i < signature->outputs.count; i++)
        if (!signature->outputs.items[i].is_optional || pick(self, 2))
            md_text_format(self->node, "v%zu, ", self->value_count++);
    md_text_add(self->node, "], attrs: {");
    for (size_t i = 0; i < signature->attrs.count; i++)
        add_attribute(self, &signature->attrs.items[i]);
    md_text_add(self->node, "}}\n");
}

static size_t count_values(md_str graph) {
    size_t count = 0;
    for (char name[32];; count++) {
        md_format(name, sizeof name, "v%zu", count);
        if (md_str_find(graph, md_str_of(name)) == MD_STR_NOT_FOUND)
            return count;
    }
}

/* Moves to `out` all that stands before `key`, and then adds `lines`. */
static void add_before(md_str *graph, const char *key, const md_text *lines, md_text *out) {
    md_str before = md_str_slice(*graph, 0, md_str_find(*graph, md_str_of(key)));
    *graph = md_str_slice(*graph, before.size, graph->size);
    md_text_add_str(out, before);
    md_text_add_str(out, md_text_str(lines));
}

md_status fuzz_add_node(md_arena *arena, md_random *random, md_str graph, md_text *out) {
    md_opdefs *opdefs;
    md_strs names;
    const md_opdef *def;
    MD_TRY(md_opdefs_create(arena, &opdefs));
    MD_TRY(md_opdefs_names(opdefs, arena, &names));
    MD_TRY(md_opdefs_find(opdefs, names.items[md_random_below(random, names.count)], &def));
    if (md_random_below(random, 2))
        graph = MD_STR("graph:\n  inputs:\n  constants:\n  nodes:\n");
    maker self = {random, .value_count = count_values(graph)};
    MD_TRY(md_text_create(arena, &self.inputs));
    MD_TRY(md_text_create(arena, &self.constants));
    MD_TRY(md_text_create(arena, &self.node));
    self.dtype = pick(&self, 4) ? MD_FLOAT32 : (md_dtype)(1 + pick(&self, MD_DTYPE_COUNT - 1));
    self.rank = pick(&self, 5);
    self.size = 1 + pick(&self, 3);
    add_node(&self, def, &def->signatures.items[pick(&self, def->signatures.count)]);
    add_before(&graph, "  constants:\n", self.inputs, out);
    add_before(&graph, "  nodes:\n", self.constants, out);
    add_before(&graph, "functions:\n", self.node, out);
    md_text_add_str(out, graph);
    return MD_OK;
}
