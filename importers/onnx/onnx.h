/* ONNX models. Whatever has no place of its own in the IR rides in `meta`, so nothing is lost. */
#ifndef MD_IMPORTERS_ONNX_ONNX_H
#define MD_IMPORTERS_ONNX_ONNX_H

#include "importers/importer.h"

extern const md_importer md_onnx_importer;

#endif
