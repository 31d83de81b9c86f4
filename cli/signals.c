#include "cli/signals.h"

#include "base/str.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* These run in a signal handler, so they use no stdio and allocate nothing. */

static uintptr_t parse_address(md_str digits) {
    uintptr_t address = 0;
    for (size_t i = 0; i < digits.size; i++)
        address =
            address * 16 + (uintptr_t)(digits.data[i] - (digits.data[i] < 'a' ? '0' : 'a' - 10));
    return address;
}

/* A line of /proc/self/maps starts with "FIRST-END ", and ends with the file's path. */
static md_str path_if_holds(md_str line, uintptr_t address) {
    uintptr_t first = parse_address(md_str_cut(&line, '-'));
    uintptr_t end = parse_address(md_str_cut(&line, ' '));
    if (address < first || address >= end)
        return (md_str){0};
    return md_str_slice(line, md_str_find(line, MD_STR("/")), line.size);
}

static md_str find_mapped_path(uintptr_t address, char *line, size_t capacity) {
    int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    md_str path = {0};
    size_t size = 0;
    for (char byte; !path.size && read(maps, &byte, 1) == 1;) {
        if (byte == '\n') {
            path = path_if_holds((md_str){line, size}, address);
            size = 0;
        } else if (size < capacity) {
            line[size++] = (unsigned char)byte < ' ' ? '?' : byte;
        }
    }
    return path;
}

static void say(md_str text) {
    (void)!write(STDERR_FILENO, text.data, text.size);
}

/* Reading a mapped file past its end raises SIGBUS. Outputs have no name yet, so none is left. */
static void on_lost_mapping(int signal_number, siginfo_t *cause, void *context) {
    char line[PATH_MAX];
    md_str path = find_mapped_path((uintptr_t)cause->si_addr, line, sizeof line);
    say(path.size ? MD_STR("mdconvert: '") : MD_STR("mdconvert: a file"));
    say(path);
    say(path.size ? MD_STR("'") : path);
    say(MD_STR(" shrank or failed while it was being read\n"));
    _exit(EXIT_FAILURE);
}

void cli_handle_signals(void) {
    /* A closed pipe and a limit on file size become errors of the write that meets them. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    const struct sigaction action = {.sa_sigaction = on_lost_mapping, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &action, NULL);
}
