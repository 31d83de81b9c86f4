#include "pipeline/migrate/child.h"

#include "base/number.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static void destroy(void *resource) {
    const md_child *child = resource;
    if (child->process) {
        kill(child->process, SIGKILL);
        waitpid(child->process, NULL, 0);
    }
    munmap(child->mail, sizeof *child->mail);
}

md_status md_child_create(md_arena *arena, md_child_limits limits, md_child **out_child) {
    MD_NEW(arena, *out_child, 1);
    void *mail = mmap(NULL, sizeof(md_child_mail), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (mail == MAP_FAILED)
        return md_out_of_memory();
    **out_child = (md_child){0, limits, mail};
    return md_arena_defer(arena, destroy, *out_child);
}

static void impose(md_child_limits limits) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGBUS, SIG_DFL);
    signal(SIGALRM, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* Unlike the limit on address space, this one leaves out the mapped source. */
    if (limits.memory_bytes)
        setrlimit(RLIMIT_DATA, &(struct rlimit){limits.memory_bytes, limits.memory_bytes});
    int64_t microseconds = (int64_t)ceil(fmin(limits.seconds, INT32_MAX) * 1e6);
    const struct itimerval timer = {.it_value = {microseconds / 1000000, microseconds % 1000000}};
    setitimer(ITIMER_REAL, &timer, NULL);
}

static _Noreturn void serve(md_child *child, md_child_task task, void *context, pid_t parent) {
    /* A child that outlived a killed run would hold up the next. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(1);
    impose(child->limits);
    md_status status = task(context, &child->mail->number);
    if (status) {
        child->mail->code = md_status_code(status);
        md_format(child->mail->message, sizeof child->mail->message, "%s",
                  md_status_message(status));
    }
    _exit(0);
}

md_status md_child_start(md_child *child, md_child_task task, void *context) {
    pid_t parent = getpid();
    child->mail->number = 0;
    child->mail->code = MD_ERR_NONE;
    pid_t process = fork();
    if (process < 0)
        return md_error_errno(errno, "cannot start a worker");
    if (process == 0)
        serve(child, task, context, parent);
    child->process = process;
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

md_status md_child_finish(md_child *child, int end, md_arena *arena, md_setback *out_setback) {
    child->process = 0;
    *out_setback = (md_setback){0};
    if (WIFSIGNALED(end))
        return explain_signal(child, WTERMSIG(end), arena, out_setback);
    if (WEXITSTATUS(end) != 0)
        *out_setback = (md_setback){"crash", MD_STR("ended before it was done")};
    else if (child->mail->code == MD_ERR_MEMORY)
        *out_setback = (md_setback){"memory", MD_STR("ran out of memory")};
    else if (child->mail->code != MD_ERR_NONE)
        return md_error(child->mail->code, "%s", child->mail->message);
    return MD_OK;
}

md_status md_child_run(md_child *child, md_child_task task, void *context, md_arena *arena,
                       md_setback *out_setback) {
    int end;
    MD_TRY(md_child_start(child, task, context));
    while (waitpid(child->process, &end, 0) < 0)
        if (errno != EINTR)
            return md_error_errno(errno, "cannot wait for a worker");
    return md_child_finish(child, end, arena, out_setback);
}
