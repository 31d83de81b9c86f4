/* A library to preload, which numbers a program's allocations or writes, and makes one go wrong.
 * $FAULT_PLAN names a file that holds a `plan`, which the program's children share with it.
 * tests/python/faults.py writes and reads that. */
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef enum event { ALLOCATION, WRITE } event;
typedef enum fault { SURVEY, FAIL, FAIL_FROM_THEN_ON, KILL, SHRINK } fault;

enum { PLACES = 1 << 14, DEEPEST_STACK = 12 };

typedef struct plan {
    int64_t event, fault, at;
    int64_t shrunk_bytes; /* The size that $FAULT_FILE is cut to. */
    _Atomic int64_t count, live_blocks;
    /* A survey lists the first event at each place in the program, from 1, by a hash of the stack.
     */
    int64_t first_at_place[PLACES];
} plan;

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);

static plan *the_plan;
static pid_t first_process;
static __thread bool is_surveying __attribute__((tls_model("initial-exec")));

__attribute__((constructor)) static void read_plan(void) {
    void *frame;
    backtrace(&frame, 1);      /* Its first call loads a library. */
    setlocale(LC_NUMERIC, ""); /* As a program that hosts the library may. */
    first_process = getpid();
    int file = open(getenv("FAULT_PLAN"), O_RDWR | O_CLOEXEC);
    void *shared = mmap(NULL, sizeof(plan), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    the_plan = shared;
}

static void note_place(int64_t number) {
    void *frames[DEEPEST_STACK];
    is_surveying = true;
    uint64_t hash = 0;
    for (int depth = backtrace(frames, DEEPEST_STACK); depth-- > 0;)
        hash = (hash + (uintptr_t)frames[depth] % 4096) * 0x9E3779B97F4A7C15;
    is_surveying = false;
    int64_t *first = &the_plan->first_at_place[(hash >> 32) % PLACES];
    *first = *first ? *first : number;
}

static bool goes_wrong(event kind) {
    if (!the_plan || the_plan->event != kind || is_surveying)
        return false;
    int64_t number = ++the_plan->count;
    if (the_plan->fault == SURVEY)
        note_place(number);
    if (the_plan->fault == SURVEY || number < the_plan->at ||
        (number > the_plan->at && the_plan->fault != FAIL_FROM_THEN_ON))
        return false;
    if (the_plan->fault == SHRINK)
        return truncate(getenv("FAULT_FILE"), the_plan->shrunk_bytes) != 0;
    if (the_plan->fault == KILL) {
        kill(first_process, SIGKILL);
        raise(SIGKILL);
    }
    errno = kind == ALLOCATION ? ENOMEM : ENOSPC;
    return true;
}

/* A worker leaves without freeing anything, so only the first process is held to account. */
static void *count_block(void *block, int change) {
    if (block && the_plan && getpid() == first_process)
        the_plan->live_blocks += change;
    return block;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): those of libc are reserved. */

void *malloc(size_t size) {
    return goes_wrong(ALLOCATION) ? NULL : count_block(__libc_malloc(size), 1);
}

void *calloc(size_t count, size_t size) {
    return goes_wrong(ALLOCATION) ? NULL : count_block(__libc_calloc(count, size), 1);
}

void *realloc(void *block, size_t size) {
    return goes_wrong(ALLOCATION) ? NULL : count_block(__libc_realloc(block, size), block ? 0 : 1);
}

void *aligned_alloc(size_t alignment, size_t size) {
    return goes_wrong(ALLOCATION) ? NULL : count_block(__libc_memalign(alignment, size), 1);
}

void free(void *block) {
    __libc_free(count_block(block, -1));
}

void *mmap(void *place, size_t size, int protection, int flags, int file, off_t offset) {
    if (goes_wrong(ALLOCATION))
        return MAP_FAILED;
    return (void *)syscall(SYS_mmap, place, size, protection, flags, file, offset);
}

static bool is_written(int file) {
    struct stat facts;
    return file > STDERR_FILENO && fstat(file, &facts) == 0 && S_ISREG(facts.st_mode) &&
           (fcntl(file, F_GETFL) & O_ACCMODE) == O_WRONLY;
}

int open(const char *path, int flags, ...) {
    bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = creates ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return creates && goes_wrong(WRITE) ? -1
                                        : (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

ssize_t write(int file, const void *bytes, size_t size) {
    return is_written(file) && goes_wrong(WRITE) ? -1 : syscall(SYS_write, file, bytes, size);
}

ssize_t pwrite(int file, const void *bytes, size_t size, off_t offset) {
    return goes_wrong(WRITE) ? -1 : syscall(SYS_pwrite64, file, bytes, size, offset);
}

int fsync(int file) {
    return goes_wrong(WRITE) ? -1 : 0;
}

int close(int file) {
    bool was_written = is_written(file);
    int result = (int)syscall(SYS_close, file);
    return was_written && goes_wrong(WRITE) ? -1 : result;
}

int mkdir(const char *path, mode_t mode) {
    return goes_wrong(WRITE) ? -1 : (int)syscall(SYS_mkdirat, AT_FDCWD, path, mode);
}

int rename(const char *from, const char *to) {
    return goes_wrong(WRITE) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags) {
    return goes_wrong(WRITE) ? -1
                             : (int)syscall(SYS_linkat, from_folder, from, to_folder, to, flags);
}

int link(const char *from, const char *to) {
    return linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
