/* The double's streams, events and graphs. All three point into one graph of work. */
#include "tests/cuda_double/double.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_STREAMS = 16 };

typedef struct work {
    void (*run)(void *); /* NULL for a wait. */
    void *data;
    struct work *after[2];
    int capture; /* The number of the capture that made it, or 0. */
    long visit;  /* The last one that reached it. */
    struct work *older;
} work;

struct CUstream_st {
    work *last, *last_before_capture;
    bool is_capturing;
};

struct CUevent_st {
    work *last;
    int capture;
};

struct CUgraph_st {
    work *last;
};

static work *newest;
static md_cu_stream captured[MOST_STREAMS]; /* The first is where the capture began. */
static int captured_count, capture_number;
static long visit_number;

bool double_is_capturing(void) {
    return captured_count > 0;
}

static work *append(md_cu_stream stream, work *awaited) {
    work *made = calloc(1, sizeof *made);
    *made = (work){.after = {awaited, stream->last},
                   .capture = stream->is_capturing ? capture_number : 0,
                   .older = newest};
    return stream->last = newest = made;
}

void double_queue(md_cu_stream stream, void (*run)(void *), const void *data, size_t size_bytes) {
    work *made = append(stream, NULL);
    made->run = run;
    made->data = memcpy(malloc(size_bytes), data, size_bytes);
}

void double_forget_work(void) {
    while (newest) {
        work *older = newest->older;
        free(newest->data);
        free(newest);
        newest = older;
    }
}

/* Captured work runs at each visit, and other work once. */
static void visit(work *item, long number, bool runs) {
    if (!item || (item->capture ? item->visit == number : item->visit != 0))
        return;
    item->visit = number;
    visit(item->after[0], number, runs);
    visit(item->after[1], number, runs);
    if (runs && item->run)
        item->run(item->data);
}

unsigned cuStreamCreate(md_cu_stream *stream, unsigned flags) {
    PASS(double_call_in_context(__func__));
    *stream = double_create(sizeof **stream);
    return 0;
}

unsigned cuStreamDestroy_v2(md_cu_stream stream) {
    PASS(double_call_outside_capture(__func__));
    double_destroy(stream);
    return 0;
}

unsigned cuStreamSynchronize(md_cu_stream stream) {
    if (!double_is_capturing())
        visit(stream->last, ++visit_number, true);
    return double_call_outside_capture(__func__);
}

unsigned cuEventCreate(md_cu_event *event, unsigned flags) {
    PASS(double_call_in_context(__func__));
    *event = double_create(sizeof **event);
    return 0;
}

unsigned cuEventDestroy_v2(md_cu_event event) {
    PASS(double_call_in_context(__func__));
    double_destroy(event);
    return 0;
}

unsigned cuEventRecord(md_cu_event event, md_cu_stream stream) {
    PASS(double_call_in_context(__func__));
    *event = (struct CUevent_st){stream->last, stream->is_capturing ? capture_number : 0};
    return 0;
}

static void join_capture(md_cu_stream stream) {
    *stream = (struct CUstream_st){NULL, stream->last, true};
    captured[captured_count++] = stream;
}

unsigned cuStreamWaitEvent(md_cu_stream stream, md_cu_event event, unsigned flags) {
    PASS(double_call_in_context(__func__));
    bool is_captured = double_is_capturing() && event->capture == capture_number;
    if (!is_captured && (event->capture || stream->is_capturing))
        return CAPTURE_ISOLATION;
    if (is_captured && !stream->is_capturing)
        join_capture(stream);
    append(stream, event->last);
    return 0;
}

unsigned cuStreamBeginCapture_v2(md_cu_stream stream, unsigned mode) {
    PASS(double_call_outside_capture(__func__));
    capture_number++;
    join_capture(stream);
    return 0;
}

/* The capture ends even where it has failed. */
unsigned cuStreamEndCapture(md_cu_stream stream, md_cu_graph *graph) {
    if (!double_is_capturing() || stream != captured[0])
        return INVALID_VALUE;
    unsigned code = double_call_in_context(__func__);
    work *last = stream->last;
    visit(last, ++visit_number, false);
    for (; captured_count > 0; captured_count--) {
        md_cu_stream other = captured[captured_count - 1];
        if (other->last && other->last->visit != visit_number)
            code = CAPTURE_UNJOINED;
        *other = (struct CUstream_st){other->last_before_capture};
    }
    *graph = code ? NULL : double_create(sizeof **graph);
    if (*graph)
        (*graph)->last = last;
    return code;
}

unsigned cuGraphDestroy(md_cu_graph graph) {
    double_destroy(graph);
    return double_call(__func__);
}

unsigned cuGraphInstantiateWithFlags(md_cu_graph_exec *made, md_cu_graph graph,
                                     unsigned long long flags) {
    PASS(double_call_outside_capture(__func__));
    *made = memcpy(double_create(sizeof *graph), graph, sizeof *graph);
    return 0;
}

static void run_graph(void *graph) {
    visit(((md_cu_graph)graph)->last, ++visit_number, true);
}

unsigned cuGraphLaunch(md_cu_graph_exec graph, md_cu_stream stream) {
    PASS(double_call_outside_capture(__func__));
    double_queue(stream, run_graph, graph, sizeof(struct CUgraph_st));
    return 0;
}

unsigned cuGraphExecDestroy(md_cu_graph_exec graph) {
    PASS(double_call_in_context(__func__));
    double_destroy(graph);
    return 0;
}
