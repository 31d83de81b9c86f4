/* The listing of an engine's layers that `trtexec --exportLayerInfo` writes. It has no weights,
 * so its graph can be inspected, drawn and compared, and never run. */
#ifndef MD_IMPORTERS_TENSORRT_TENSORRT_H
#define MD_IMPORTERS_TENSORRT_TENSORRT_H

#include "importers/importer.h"

extern const md_importer md_tensorrt_importer;

#endif
