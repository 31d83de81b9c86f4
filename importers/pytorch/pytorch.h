/* Archives written by torch.export.save. Nothing in them is ever unpickled. */
#ifndef MD_IMPORTERS_PYTORCH_PYTORCH_H
#define MD_IMPORTERS_PYTORCH_PYTORCH_H

#include "importers/importer.h"

extern const md_importer md_pytorch_importer;

#endif
