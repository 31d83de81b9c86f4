/* Writes in place. In `y = x[:, 0]; y += 1; return x` the program returns the node that made x,
 * and counts on the two sharing their memory. A graph of values must say so with nodes.
 *
 * The views of one storage form a tree. A write makes the others stale. When a stale one is next
 * read, the write is carried up to their common ancestor, and the view is taken again. */
#include "importers/pytorch/reader.h"
#include "ir/names.h"

typedef enum inverse {
    NO_INVERSE,
    BY_SCATTER,   /* slice_scatter(parent, view, ...) undoes slice(parent, ...). */
    BY_RESHAPING, /* view_as(view, parent) */
    BY_ITSELF,
    UNCERTAIN, /* A view or a copy, depending on strides; or one of several results. */
} inverse;

typedef struct view_operator {
    const char *op;
    inverse inverse;
} view_operator;

static const view_operator view_operators[] = {
    {"aten.slice", BY_SCATTER},
    {"aten.select", BY_SCATTER},
    {"aten.view", BY_RESHAPING},
    {"aten.view_as", BY_RESHAPING},
    {"aten.unflatten", BY_RESHAPING},
    {"aten.squeeze", BY_RESHAPING},
    {"aten.unsqueeze", BY_RESHAPING},
    {"aten._unsafe_view", BY_RESHAPING},
    {"aten.transpose", BY_ITSELF},
    {"aten.t", BY_ITSELF},
    {"aten.mT", BY_ITSELF},
    {"aten.numpy_T", BY_ITSELF},
    {"aten.swapaxes", BY_ITSELF},
    {"aten.alias", BY_ITSELF},
    {"aten.detach", BY_ITSELF},
    {"aten.permute", NO_INVERSE},
    {"aten.movedim", NO_INVERSE},
    {"aten.narrow", NO_INVERSE},
    {"aten.expand", NO_INVERSE},
    {"aten.expand_as", NO_INVERSE},
    {"aten.unfold", NO_INVERSE},
    {"aten.diagonal", NO_INVERSE},
    {"aten.broadcast_to", NO_INVERSE},
    {"aten.as_strided", UNCERTAIN},
    {"aten.reshape", UNCERTAIN},
    {"aten.reshape_as", UNCERTAIN},
    {"aten.flatten", UNCERTAIN},
    {"aten.contiguous", UNCERTAIN},
    {"aten.to", UNCERTAIN},
    {"aten.type_as", UNCERTAIN},
    {"aten.dropout", UNCERTAIN},
    {"aten.feature_dropout", UNCERTAIN},
    {"aten.alpha_dropout", UNCERTAIN},
    {"aten.einsum", UNCERTAIN},
    {"aten.meshgrid", UNCERTAIN},
    {"aten.lift_fresh", UNCERTAIN},
    {"aten.split", UNCERTAIN},
    {"aten.split_with_sizes", UNCERTAIN},
    {"aten.chunk", UNCERTAIN},
    {"aten.unbind", UNCERTAIN},
};

typedef struct view {
    struct view *parent, *root; /* A root has no parent, and is its own root. */
    const md_node *taken_by;
    inverse inverse;
    size_t depth;
    md_str name;
    md_value *current;
    size_t version; /* How many of the storage's writes `current` shows. */

    /* Only in a root: */
    size_t write_count;
    struct view *written; /* The highest view that shows the last write. */
    md_node *last_write;
    md_str last_write_op;
} view;

typedef struct resolver {
    md_model *model;
    md_arena *scratch;
    view **views; /* By the serial of an imported value. */
} resolver;

md_str md_pytorch_plain_operator(md_str op) {
    static const char *const augmented[][2] = {{"aten.__iand__", "aten.__and__"},
                                               {"aten.__ior__", "aten.__or__"},
                                               {"aten.__ixor__", "aten.__xor__"}};
    for (size_t i = 0; i < MD_COUNT_OF(augmented); i++)
        if (md_str_is(op, augmented[i][0]))
            return md_str_of(augmented[i][1]);
    bool is_marked =
        md_str_starts_with(op, "aten.") && md_str_ends_with(op, "_") && !md_str_ends_with(op, "__");
    return md_str_slice(op, 0, op.size - is_marked);
}

static const view_operator *find_view_operator(md_str op) {
    for (size_t i = 0; i < MD_COUNT_OF(view_operators); i++)
        if (md_str_is(op, view_operators[i].op))
            return &view_operators[i];
    return NULL;
}

static md_status view_of(resolver *self, md_value *value, view **out_view) {
    view **slot = &self->views[value->serial];
    if (!*slot) {
        MD_NEW(self->scratch, *slot, 1);
        **slot = (view){.root = *slot, .name = value->name, .current = value};
    }
    *out_view = *slot;
    return MD_OK;
}

/* Gives `target` a new value: op(leading..., the inputs of `like` after its first), with the
 * attributes of `like` if there is one. The node goes before `reader`, or the node holding it. */
static md_status update(view *target, md_str op, md_value *first, md_value *second,
                        const md_node *like, md_node *reader) {
    md_graph *graph = target->current->graph;
    md_arena *arena = &graph->model->arena;
    size_t leading = second ? 2 : 1, following = like ? like->input_count - 1 : 0;
    md_node *node;
    MD_TRY(md_node_create(arena, graph, op, 0, leading + following, 1, &node));
    md_node_set_input(node, 0, first);
    if (second)
        md_node_set_input(node, 1, second);
    for (size_t i = 0; i < following; i++)
        md_node_set_input(node, leading + i, like->inputs[i + 1]);
    if (like)
        MD_TRY(md_attrs_copy(arena, &like->attrs, &node->attrs));
    md_value *value;
    MD_TRY(md_pytorch_create_value(graph, target->name, &value));
    value->declared =
        target->current->declared ? target->current->declared : target->current->fact.type;
    md_node_set_output(node, 0, value);
    while (reader->graph != graph)
        reader = reader->graph->owner;
    md_node_attach(node, md_node_is_exit(reader) ? NULL : reader);
    target->current = value;
    target->version = target->root->write_count;
    return MD_OK;
}

static md_status carry_up(resolver *self, view *child, md_node *reader) {
    view *parent = child->parent;
    const md_node *taken_by = child->taken_by;
    child->root->written = parent;
    if (child->inverse == BY_RESHAPING)
        return update(parent, MD_STR("aten.view_as"), child->current, parent->current, NULL,
                      reader);
    if (child->inverse == BY_ITSELF)
        return update(parent, taken_by->op, child->current, NULL, taken_by, reader);
    md_str op;
    MD_TRY(md_str_join(&self->model->arena, taken_by->op, "_", MD_STR("scatter"), &op));
    return update(parent, op, parent->current, child->current, taken_by, reader);
}

static md_status give_up(resolver *self, view *root) {
    md_node *write = root->last_write;
    if (md_str_equal(write->op, root->last_write_op))
        return MD_OK;
    write->op = root->last_write_op;
    return md_model_warn(self->model,
                         "'%.*s' (%.*s) writes to memory that another tensor may share, and is "
                         "not lowered; save program.run_decompositions({}) instead",
                         MD_STR_ARG(write->outputs[0]->name), MD_STR_ARG(write->op));
}

static bool is_above(const view *ancestor, const view *descendant) {
    while (descendant->depth > ancestor->depth)
        descendant = descendant->parent;
    return descendant == ancestor;
}

static md_status refresh(resolver *self, view *stale, md_node *reader) {
    view *root = stale->root;
    if (stale->version == root->write_count)
        return MD_OK;
    if (stale->depth > MD_MAX_NESTING || root->written->depth > MD_MAX_NESTING)
        return give_up(self, root);
    if (is_above(stale, root->written)) {
        while (root->written != stale) {
            if (root->written->inverse == NO_INVERSE || root->written->inverse == UNCERTAIN)
                return give_up(self, root);
            MD_TRY(carry_up(self, root->written, reader));
        }
        return MD_OK;
    }
    if (stale->inverse == UNCERTAIN)
        return give_up(self, root);
    MD_TRY(refresh(self, stale->parent, reader));
    return update(stale, stale->taken_by->op, stale->parent->current, NULL, stale->taken_by,
                  reader);
}

static md_status refresh_inputs(resolver *self, md_node *node) {
    for (size_t i = 0; i < node->input_count; i++) {
        md_value *input = node->inputs[i];
        view *read = input ? self->views[input->serial] : NULL;
        if (!read)
            continue;
        MD_TRY(refresh(self, read, node));
        md_node_set_input(node, i, read->current);
        /* An output of the program keeps its name. */
        if (node == self->model->graph->exit && input->producer && !md_value_is_output(input)) {
            md_str name = input->name;
            input->name = read->current->name;
            read->current->name = name;
        }
    }
    return MD_OK;
}

static md_status note_views(resolver *self, const md_node *node, view *parent, inverse kind) {
    for (size_t i = 0; i < node->output_count; i++) {
        md_value *output = node->outputs[i];
        if (!output)
            continue;
        /* Another element type means a copy, except that view() then reinterprets the bytes. */
        const md_type *from = parent->current->declared;
        bool is_retyped = from && from->dtype != output->declared->dtype;
        if (is_retyped && kind == UNCERTAIN)
            continue;
        view *child;
        MD_TRY(view_of(self, output, &child));
        child->parent = parent;
        child->root = parent->root;
        child->taken_by = node;
        child->inverse = is_retyped ? UNCERTAIN : kind;
        child->depth = parent->depth + 1;
        child->version = parent->root->write_count;
    }
    return MD_OK;
}

static md_status note_write(resolver *self, md_node *node, view *target, md_str op) {
    view *root = target->root;
    if (root->write_count == 0 && !root->current->producer)
        MD_TRY(md_model_warn(self->model,
                             "the program writes to '%.*s'; the write is seen within a run, and "
                             "does not last until the next",
                             MD_STR_ARG(root->current->name)));
    root->last_write = node;
    root->last_write_op = op;
    if (root->current->graph != node->graph)
        return give_up(self, root);
    root->written = target;
    target->current = node->outputs[0];
    target->version = ++root->write_count;
    self->views[node->outputs[0]->serial] = target;
    return MD_OK;
}

static md_status resolve_graph(resolver *self, md_graph *graph);

static md_status resolve_node(resolver *self, md_node *node) {
    md_str op = node->op, plain = md_pytorch_plain_operator(op);
    const view_operator *viewer = find_view_operator(plain);
    view *first = NULL;
    if ((viewer || !md_str_equal(op, plain)) && md_node_input(node, 0) && md_node_output(node, 0))
        MD_TRY(view_of(self, node->inputs[0], &first));
    MD_TRY(refresh_inputs(self, node));
    for (size_t i = 0; i < node->attrs.count; i++)
        if (node->attrs.items[i].kind == MD_ATTR_GRAPH)
            MD_TRY(resolve_graph(self, md_attr_graph(&node->attrs.items[i])));
    if (!first)
        return MD_OK;
    /* unsqueeze_ and its like change only how the memory is seen. */
    node->op = plain;
    return viewer ? note_views(self, node, first, viewer->inverse)
                  : note_write(self, node, first, op);
}

static md_status resolve_graph(resolver *self, md_graph *graph) {
    for (md_node *node = graph->first; node; node = node->next)
        MD_TRY(resolve_node(self, node));
    return refresh_inputs(self, graph->exit);
}

md_status md_pytorch_resolve_writes(md_model *model, md_arena *scratch) {
    resolver self = {.model = model, .scratch = scratch};
    MD_NEW(scratch, self.views, model->value_count);
    return resolve_graph(&self, model->graph);
}
