/* What changed between an operator's versions that its definition cannot say as data.
 * Private to the view and its inverse. */
#ifndef MD_IR_OPSET_CHANGE_H
#define MD_IR_OPSET_CHANGE_H

#include "ir/view.h"

/* A form whose inputs stand as in the newest version, on its way from or to an older one. */
typedef struct md_translation {
    md_arena *arena;
    md_graph *graph; /* For new constants. */
    md_form *form;   /* It has a place for every input of the newest version. */
    const md_opdef *def;
    int version; /* The older one. It may be the newest itself. */
} md_translation;

/* Each may be NULL, and declines with MD_ERR_UNSUPPORTED. The required inputs are present. */
typedef struct md_opset_change {
    const char *name;
    md_status (*raise)(md_translation *translation); /* After what the data says. */
    md_status (*lower)(md_translation *translation); /* Before it. */
} md_opset_change;

const md_opset_change *md_opset_change_find(md_str op); /* NULL if there is none. */

/* Makes input `index` a nameless constant. */
MD_MUST_USE md_status md_translation_set_input(md_translation *translation, size_t index,
                                               const md_tensor *tensor);
/* A value's elements, raw, if they are known now and few. Otherwise NULL, as for no value. */
MD_MUST_USE md_status md_translation_read(md_translation *translation, const md_value *value,
                                          const md_tensor **out_tensor);

#endif
