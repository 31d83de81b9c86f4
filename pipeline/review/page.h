/* The review page of a metadef file. See docs/review-page.md. */
#ifndef MD_PIPELINE_REVIEW_PAGE_H
#define MD_PIPELINE_REVIEW_PAGE_H

#include "base/arena.h"

/* Needs no weights. It never writes over the metadef file or its weights. */
MD_MUST_USE md_status md_review_write_page(md_arena *arena, const char *path,
                                           const char *page_path);
/* The same, with the `layout_folder` of exporters/html/html.h. */
MD_MUST_USE md_status md_review_write_bulk_page(md_arena *arena, const char *path,
                                                const char *page_path, const char *layout_folder);

#endif
