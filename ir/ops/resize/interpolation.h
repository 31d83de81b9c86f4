/* What Resize and GridSample share. */
#ifndef MD_IR_OPS_RESIZE_INTERPOLATION_H
#define MD_IR_OPS_RESIZE_INTERPOLATION_H

#include <math.h>

/* The weight of a sample at this distance. */
static inline double md_linear_weight(double distance) {
    return fmax(1 - fabs(distance), 0);
}

/* Keys's cubic, with its free coefficient `a`. */
static inline double md_cubic_weight(double distance, double a) {
    double x = fabs(distance);
    if (x <= 1)
        return ((a + 2) * x - (a + 3)) * x * x + 1;
    return x < 2 ? a * (((x - 5) * x + 8) * x - 4) : 0;
}

static inline double md_clamp(double value, double least, double most) {
    return fmin(fmax(value, least), most);
}

#endif
