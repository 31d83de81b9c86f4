/* The domains that mdconvert gives to operators. A domain is a name's first word. */
#ifndef MD_IR_DOMAIN_H
#define MD_IR_DOMAIN_H

#include "base/str.h"

/* That of semantic operators, such as "nn". */
bool md_domain_is_semantic(md_str domain);
/* That under which an importer keeps its format's operators, such as "tflite". They need no
 * definitions, and rules lower them. */
bool md_domain_is_imported(md_str domain);

#endif
