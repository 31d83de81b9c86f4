/* Turns a pattern into a plain term, by guessing whatever it leaves open. */
#include "patterns/example.h"

#include "ir/model.h"
#include "patterns/match.h"

typedef struct guesser {
    const md_rule *rule;
    md_random *random;
    md_env env;
    const char *dtype;
    const char *shape, *last_size;
    int rank;
    int depth;
} guesser;

static bool one_in(guesser *guesser, uint64_t count) {
    return md_random_below(guesser->random, count) == 0;
}

#define PICK(guesser, choices) ((choices)[md_random_below((guesser)->random, MD_COUNT_OF(choices))])

static md_status note_name(void *is_free, const md_expr *expr) {
    *(bool *)is_free |= expr->kind == MD_EXPR_NAME;
    return MD_OK;
}

static md_status bind_to_text(guesser *guesser, md_str name, const char *text) {
    const md_expr *expr;
    MD_TRY(md_expr_parse(guesser->env.arena, md_str_of(text), &expr));
    return md_env_bind_lazily(&guesser->env, name, expr);
}

static md_status guess_operand(guesser *guesser, md_str name, const md_port_def *port) {
    static const char *const lists[] = {"[-1]", "[-1]", "[0]", "[1]", "[2]", "[-1, 4]"};
    const char *dtype = guesser->dtype;
    if (port && !md_type_set_has_tensor(&port->types, MD_FLOAT32)) {
        if (!md_type_set_has_tensor(&port->types, MD_BOOL))
            return bind_to_text(guesser, name, PICK(guesser, lists));
        dtype = "bool";
    }
    const char *const shapes[] = {"", "", guesser->last_size, guesser->shape};
    bool is_input =
        !guesser->env.model->graph->inputs.count ? !one_in(guesser, 3) : one_in(guesser, 3);
    md_str type;
    MD_TRY(md_str_format(guesser->env.arena, &type, "%s%s[%s]", is_input ? "" : "constant ", dtype,
                         is_input ? guesser->shape : PICK(guesser, shapes)));
    return md_example_give(&guesser->env, name, type);
}

static md_status guess_attribute(guesser *guesser, md_str name, const md_attr_def *attr) {
    static const char *const ints[] = {"-1", "0", "1", "1", "2"};
    static const char *const permutations[] = {"[0]", "[1, 0]", "[2, 0, 1]", "[0, 2, 3, 1]"};
    if (attr->values && attr->kind == MD_ATTR_STRING) {
        md_str text;
        md_str value = attr->values->strings[md_random_below(guesser->random, attr->values->count)];
        MD_TRY(md_str_format(guesser->env.arena, &text, "'%.*s'", MD_STR_ARG(value)));
        return bind_to_text(guesser, name, text.data);
    }
    if (md_str_is(attr->name, "perm"))
        return bind_to_text(guesser, name, permutations[guesser->rank - 1]);
    if (!attr->is_required && (attr->is_list || one_in(guesser, 3)))
        return bind_to_text(guesser, name, "none");
    if (attr->is_list)
        return bind_to_text(guesser, name, "[2, 2]");
    return bind_to_text(guesser, name, attr->kind == MD_ATTR_FLOAT ? "0.25" : PICK(guesser, ints));
}

/* Where a pattern stands: at an input or an attribute of a known operator, or else zeroed. */
typedef struct site {
    const md_port_def *port;
    const md_attr_def *attr;
} site;

static md_status instantiate(guesser *guesser, const md_expr *pattern, site site,
                             const md_expr **out_term);

static md_status instantiate_name(guesser *guesser, md_expr *name, site site) {
    md_env *env = &guesser->env;
    bool is_free = false;
    MD_TRY(md_expr_visit_references(name, note_name, &is_free));
    if (md_str_is(name->text, "_"))
        MD_TRY(md_str_format(env->arena, &name->text, "any%zu", env->variables.count));
    else if (!is_free || md_env_find(env, name->text))
        return MD_OK;
    const md_expr *part = md_rule_part(guesser->rule, name->text);
    if (part) {
        MD_TRY(instantiate(guesser, part, site, &part));
        return md_env_bind_lazily(env, name->text, part);
    }
    return site.attr ? guess_attribute(guesser, name->text, site.attr)
                     : guess_operand(guesser, name->text, site.port);
}

/* A pattern's Mul and Add take any number of operands, and a term's take two. */
static md_status nest_chain(md_arena *arena, md_expr *term) {
    while (md_chain_of(term->text) && term->count > 2) {
        md_expr *pair;
        MD_NEED(pair = md_arena_copy(arena, term, 1, sizeof *term));
        MD_NEED(pair->items = md_arena_copy(arena, term->items, 2, sizeof *term->items));
        pair->count = 2;
        term->items++;
        term->count--;
        term->items[0] = pair;
    }
    return MD_OK;
}

static md_status instantiate_items(guesser *guesser, md_expr *term, site outer) {
    const md_opdef *def = NULL;
    if (term->kind == MD_EXPR_TERM)
        MD_TRY(md_opdefs_find(guesser->env.model->opdefs, term->text, &def));
    const md_signature *signature = def ? md_opdef_newest(def) : NULL;
    const md_expr pattern = *term;
    MD_NEW(guesser->env.arena, term->items, 2 * pattern.count);
    term->count = 0;
    for (size_t i = 0; i < pattern.count; i++) {
        const md_expr *item = pattern.items[i];
        site site = outer;
        if (signature && item->kind == MD_EXPR_KEYWORD)
            site = (struct site){.attr = md_signature_attr(signature, item->text)};
        else if (signature)
            site = (struct site){.port = md_ports_at(&signature->inputs, i)};
        if (item->kind == MD_EXPR_SPREAD) {
            item = &(const md_expr){MD_EXPR_NAME, MD_STR("_")};
            MD_TRY(instantiate(guesser, item, site, &term->items[term->count++]));
            MD_TRY(instantiate(guesser, item, site, &term->items[term->count++]));
        } else if (item->kind != MD_EXPR_SPREAD_ATTRS) {
            MD_TRY(instantiate(guesser, item, site, &term->items[term->count++]));
        }
    }
    return term->kind == MD_EXPR_TERM ? nest_chain(guesser->env.arena, term) : MD_OK;
}

/* Follows one branch of each choice, down to a pattern that is none. NULL leaves an input out. */
static const md_expr *choose_branch(guesser *guesser, const md_expr *pattern) {
    while (pattern) {
        const md_expr *first = pattern->count ? pattern->items[0] : NULL;
        if (pattern->kind == MD_EXPR_EITHER)
            pattern = pattern->items[one_in(guesser, 2)];
        else if (pattern->kind == MD_EXPR_OPTIONAL && one_in(guesser, 2))
            pattern = first && first->count ? first->items[0] : NULL;
        else if (pattern->kind == MD_EXPR_OPTIONAL || pattern->kind == MD_EXPR_NEAR)
            pattern = first;
        else
            break;
    }
    return pattern;
}

static md_status instantiate(guesser *guesser, const md_expr *pattern, site site,
                             const md_expr **out_term) {
    pattern = choose_branch(guesser, pattern);
    if (!pattern)
        return md_expr_parse(guesser->env.arena, MD_STR("none"), out_term);
    if (guesser->depth++ > MD_MAX_NESTING)
        return md_error(MD_ERR_LIMIT, "the pattern nests too deeply");
    md_expr *term;
    MD_NEED(*out_term = term = md_arena_copy(guesser->env.arena, pattern, 1, sizeof *term));
    MD_TRY(term->kind == MD_EXPR_NAME ? instantiate_name(guesser, term, site)
                                      : instantiate_items(guesser, term, site));
    guesser->depth--;
    return MD_OK;
}

md_status md_example_guess(md_model *model, md_arena *scratch, const md_rule *rule,
                           md_random *random) {
    static const char *const dtypes[] = {"float32", "float32", "float32", "float32", "int32"};
    /* Equal sizes suit products and convolutions, and unequal ones show up a wrong axis. */
    static const char *const shapes[][2] = {
        {"4", "4"}, {"4, 4", "3, 4"}, {"4, 4, 4", "2, 3, 4"}, {"4, 4, 4, 4", "2, 3, 5, 4"}};
    guesser guesser = {rule, random, .last_size = "4"};
    guesser.dtype = PICK(&guesser, dtypes);
    guesser.rank = 1 + (int)md_random_below(random, MD_COUNT_OF(shapes));
    guesser.shape = PICK(&guesser, shapes[guesser.rank - 1]);
    md_builder builder;
    const md_expr *term;
    md_datum result;
    MD_TRY(md_example_start(model, scratch, MD_DEFAULT_OPSET, &builder, &guesser.env));
    MD_TRY(instantiate(&guesser, rule->pattern, (site){0}, &term));
    MD_TRY(md_env_evaluate(&guesser.env, term, &result));
    return md_example_finish(&guesser.env, result);
}
