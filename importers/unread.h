/* Formats that we recognise and do not read. */
#ifndef MD_IMPORTERS_UNREAD_H
#define MD_IMPORTERS_UNREAD_H

#include "ir/source.h"

/* An error that names the format of source->entry and says how to export from it, or MD_OK if it
 * is in none of these formats. `bytes` are its contents; empty for a folder. The tests are strict
 * enough to go before those of the formats that we read, several of which have no signature. */
MD_MUST_USE md_status md_refuse_unread_format(const md_source *source, md_str bytes);

#endif
