/* An allocator that keeps what is released for the next request of about that size, so that work
 * which repeats soon asks the system for nothing. One thread at a time may use it. */
#ifndef MD_BASE_RECYCLER_H
#define MD_BASE_RECYCLER_H

#include "base/allocator.h"

enum { MD_RECYCLER_CLASSES = 256 };

typedef struct md_recycler {
    md_allocator allocator; /* The one to use. The recycler must not move meanwhile. */
    const md_allocator *parent;
    struct md_recycled *free_blocks[MD_RECYCLER_CLASSES];
} md_recycler;

void md_recycler_init(md_recycler *recycler, const md_allocator *parent);
/* All its blocks must have been released. */
void md_recycler_deinit(md_recycler *recycler);

#endif
