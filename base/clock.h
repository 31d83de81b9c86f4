/* The clock for durations. */
#ifndef MD_BASE_CLOCK_H
#define MD_BASE_CLOCK_H

/* From an arbitrary start. It never goes back. */
double md_clock_seconds(void);

#endif
