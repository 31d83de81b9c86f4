#include "pipeline/migrate/child.h"

#include "base/number.h"

#include <errno.h>
#include <malloc.h>
#include <math.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* A process that grew beyond this is replaced, so that one model's heap is not the next one's. */
enum { MOST_KEPT_KIB = 32 * 1024, OWN_MAPPING_BYTES = 4 << 20 };

/* Gives the status of waitpid. A process that has ended keeps its own cause. */
static int stop(md_child *child) {
    int end = 0;
    if (!child->process)
        return end;
    kill(child->process, SIGKILL);
    while (waitpid(child->process, &end, 0) < 0 && errno == EINTR)
        continue;
    close(child->socket);
    child->process = 0;
    return end;
}

static void destroy(void *resource) {
    md_child *child = resource;
    stop(child);
    munmap(child->mail, sizeof *child->mail);
}

md_status md_child_create(md_arena *arena, md_child_limits limits, md_child **out_child) {
    MD_NEW(arena, *out_child, 1);
    void *mail = mmap(NULL, sizeof(md_child_mail), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (mail == MAP_FAILED)
        return md_out_of_memory();
    **out_child = (md_child){0, -1, limits, mail};
    return md_arena_defer(arena, destroy, *out_child);
}

/* Each fails only where the other process has gone. */
static bool send_all(int socket, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = send(socket, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

static bool receive_all(int socket, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = read(socket, (char *)bytes + done, size - done);
        if (count == 0 || (count < 0 && errno != EINTR))
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

static void settle_in(md_child_limits limits) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGBUS, SIG_DFL);
    signal(SIGALRM, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* Unlike the limit on address space, this one leaves out the mapped source. */
    if (limits.memory_bytes)
        setrlimit(RLIMIT_DATA, &(struct rlimit){limits.memory_bytes, limits.memory_bytes});
#ifdef __GLIBC__ /* It would give the heap back after each task, and fault it in again. */
    mallopt(M_TRIM_THRESHOLD, MOST_KEPT_KIB * 1024);
    mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_BYTES);
#endif
}

static void set_alarm(double seconds) {
    int64_t microseconds = (int64_t)ceil(fmin(seconds, INT32_MAX) * 1e6);
    const struct itimerval timer = {.it_value = {microseconds / 1000000, microseconds % 1000000}};
    setitimer(ITIMER_REAL, &timer, NULL);
}

static md_status take_task(md_child *child, md_child_task task, void *context, md_arena *arena,
                           size_t size) {
    char *request;
    MD_NEW(arena, request, size);
    if (!receive_all(child->socket, request, size))
        _exit(1);
    set_alarm(child->limits.seconds);
    md_status status = task(context, arena, (md_str){request, size}, &child->mail->number);
    set_alarm(0);
    return status;
}

static _Noreturn void serve(md_child *child, md_child_task task, void *context, pid_t parent) {
    md_child_mail *mail = child->mail;
    md_arena arena;
    /* A child that outlived a killed run would hold up the next. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(1);
    settle_in(child->limits);
    md_arena_init(&arena, md_system_allocator());
    for (size_t size; receive_all(child->socket, &size, sizeof size);) {
        struct rusage usage = {0};
        md_status status = take_task(child, task, context, &arena, size);
        md_arena_reset(&arena);
        getrusage(RUSAGE_SELF, &usage);
        mail->is_spent = status || usage.ru_maxrss > MOST_KEPT_KIB;
        mail->code = md_status_code(status);
        if (status)
            md_format(mail->message, sizeof mail->message, "%s", md_status_message(status));
        send_all(child->socket, "", 1);
    }
    _exit(0);
}

static md_status spawn(md_child *child, md_child_task task, void *context) {
    int ends[2];
    pid_t parent = getpid();
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return md_error_errno(errno, "cannot start a worker");
    pid_t process = fork();
    md_status status = process < 0 ? md_error_errno(errno, "cannot start a worker") : MD_OK;
    child->socket = ends[process == 0];
    close(ends[process != 0]);
    if (process == 0)
        serve(child, task, context, parent);
    if (status)
        close(child->socket);
    else
        child->process = process;
    return status;
}

md_status md_child_start(md_child *child, md_child_task task, void *context, md_str request) {
    child->mail->number = 0;
    /* The death of an idle process is no model's fault. */
    if (child->process && !send_all(child->socket, &request.size, sizeof request.size))
        stop(child);
    if (!child->process) {
        MD_TRY(spawn(child, task, context));
        send_all(child->socket, &request.size, sizeof request.size);
    }
    send_all(child->socket, request.data, request.size); /* A failure shows at the finish. */
    return MD_OK;
}

static md_status explain_signal(const md_child *child, int number, md_arena *arena,
                                md_setback *out_setback) {
    if (number == SIGALRM) {
        out_setback->code = "timeout";
        return md_str_format(arena, &out_setback->reason, "took more than %g s",
                             child->limits.seconds);
    }
    bool is_from_outside =
        number == SIGKILL || number == SIGTERM || number == SIGINT || number == SIGHUP;
    out_setback->code = is_from_outside ? "killed" : "crash";
    return md_str_format(arena, &out_setback->reason, "was ended by a signal: %s%s",
                         strsignal(number),
                         number == SIGKILL ? ", as when the machine runs out of memory" : "");
}

md_status md_child_finish(md_child *child, md_arena *arena, md_setback *out_setback) {
    const md_child_mail *mail = child->mail;
    char reply;
    *out_setback = (md_setback){0};
    if (!receive_all(child->socket, &reply, 1)) {
        int end = stop(child);
        *out_setback = (md_setback){"crash", MD_STR("ended before it was done")};
        return WIFSIGNALED(end) ? explain_signal(child, WTERMSIG(end), arena, out_setback) : MD_OK;
    }
    if (mail->is_spent)
        stop(child);
    if (mail->code == MD_ERR_MEMORY)
        *out_setback = (md_setback){"memory", MD_STR("ran out of memory")};
    else if (mail->code != MD_ERR_NONE)
        return md_error(mail->code, "%s", mail->message);
    return MD_OK;
}

md_status md_child_run(md_child *child, md_child_task task, void *context, md_arena *arena,
                       md_setback *out_setback) {
    MD_TRY(md_child_start(child, task, context, (md_str){0}));
    md_status status = md_child_finish(child, arena, out_setback);
    stop(child);
    return status;
}
