/* Bounds on what a model may ask of us. Each sits well above real models. */
#ifndef MD_IR_LIMITS_H
#define MD_IR_LIMITS_H

enum {
    MD_MAX_RANK = 64,
    /* Subgraphs, types, records and function calls, one inside another. */
    MD_MAX_NESTING = 64,
    MD_MAX_NODES = 5000000, /* With those of subgraphs. */
    MD_MAX_NAME_BYTES = 65536,
    /* Importers decode a tensor of up to this many elements, so its values can be read at once. */
    MD_SMALL_TENSOR = 1024,
};

#endif
