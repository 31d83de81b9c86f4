/* All that the page shows of a model, as JSON. */
#ifndef MD_EXPORTERS_HTML_DATA_H
#define MD_EXPORTERS_HTML_DATA_H

#include "exporters/html/html.h"
#include "formats/json_write.h"

/* The result ends with `arena`. */
MD_MUST_USE md_status md_html_data(md_arena *arena, const md_model *model, md_html_options options,
                                   json_t **out_data);

#endif
