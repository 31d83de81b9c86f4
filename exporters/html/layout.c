#include "exporters/html/layout.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* This bounds Graphviz's time. Later diagrams are shown as text. */
enum { MOST_LAYOUTS = 300 };
static const double POINTS_PER_INCH = 72;

/* In points. It comes in steps, so that names which differ by a digit share a layout. */
static double box_width(const md_box *box) {
    const double step = 40;
    double needed = fmax(7.5 * (double)box->label.size, 6.2 * (double)box->detail.size) + 16;
    return step * fmin(ceil(needed / step), 5);
}

static void write_graph(md_text *text, const md_diagram *diagram) {
    md_text_add(text, "digraph {\ngraph [nodesep=0.2, ranksep=0.28, ordering=in];\n"
                      "node [shape=box, fixedsize=true, label=\"\"];\nedge [arrowhead=none];\n");
    for (size_t i = 0; i < diagram->boxes.count; i++) {
        const md_box *box = &diagram->boxes.items[i];
        md_text_format(text, "%zu [width=%.3f, height=%.3f];\n", i,
                       box_width(box) / POINTS_PER_INCH,
                       (box->detail.size ? 38 : 26) / POINTS_PER_INCH);
    }
    for (size_t i = 0; i < diagram->arrows.count; i++)
        md_text_format(text, "%zu -> %zu;\n", diagram->arrows.items[i].from,
                       diagram->arrows.items[i].to);
    md_text_add(text, "}\n");
}

md_status md_layouts_request(md_layouts *layouts, const md_diagram *diagram, size_t *out_index) {
    md_text text;
    md_str graph;
    md_text_init(&text, layouts->arena->allocator);
    write_graph(&text, diagram);
    MD_TRY(md_text_finish(&text, layouts->arena, &graph));
    size_t *index = md_map_get(&layouts->index_by_graph, graph);
    if (!index) {
        MD_NEW(layouts->arena, index, 1);
        *index = layouts->graphs.count;
        MD_PUSH(layouts->arena, &layouts->graphs, graph);
        MD_TRY(md_map_put(&layouts->index_by_graph, layouts->arena, graph, index));
    }
    *out_index = *index;
    return MD_OK;
}

static bool run_dot(FILE *input, FILE *output) {
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) != 0)
        return false;
    pid_t child;
    char *arguments[] = {"dot", "-Tplain", NULL};
    bool has_started =
        posix_spawn_file_actions_adddup2(&actions, fileno(input), STDIN_FILENO) == 0 &&
        posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO) == 0 &&
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) == 0 &&
        posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    if (!has_started)
        return false;
    int outcome;
    while (waitpid(child, &outcome, 0) < 0)
        if (errno != EINTR)
            return false;
    return WIFEXITED(outcome) && WEXITSTATUS(outcome) == 0;
}

/* Files, unlike pipes, cannot leave both processes waiting for each other. */
static bool exchange(const md_strs *graphs, FILE *input, FILE *output, md_text *result) {
    for (size_t i = 0; i < graphs->count && i < MOST_LAYOUTS; i++)
        if (fwrite(graphs->items[i].data, graphs->items[i].size, 1, input) != 1)
            return false;
    if (fseek(input, 0, SEEK_SET) != 0 || !run_dot(input, output))
        return false;
    char buffer[BUFSIZ];
    ssize_t size;
    while ((size = pread(fileno(output), buffer, sizeof buffer, (off_t)result->size)) > 0 &&
           !result->has_failed)
        md_text_add_str(result, (md_str){buffer, (size_t)size});
    return size >= 0;
}

static md_status lay_out(const md_layouts *layouts, md_str *out_text) {
    md_text *result;
    MD_TRY(md_text_create(layouts->arena, &result));
    FILE *input = tmpfile();
    FILE *output = tmpfile();
    if (input && output && exchange(&layouts->graphs, input, output, result))
        *out_text = md_text_str(result);
    if (input)
        (void)fclose(input);
    if (output)
        (void)fclose(output);
    return md_text_status(result);
}

md_status md_layouts_run(const md_layouts *layouts, md_str *out_text) {
    *out_text = (md_str){0};
    if (layouts->graphs.count == 0)
        return MD_OK;
    if (!layouts->folder)
        return lay_out(layouts, out_text);
    md_str path;
    uint64_t hash = 0;
    for (size_t i = 0; i < layouts->graphs.count; i++)
        hash = md_hash_more(hash, layouts->graphs.items[i]);
    MD_TRY(md_str_format(layouts->arena, &path, "%s/%016" PRIx64, layouts->folder, hash));
    MD_TRY(md_status_forgive(md_file_map(layouts->arena, path.data, out_text)));
    if (out_text->size)
        return MD_OK;
    MD_TRY(lay_out(layouts, out_text));
    MD_TRY(md_status_forgive(md_folder_make(layouts->folder)));
    return md_status_forgive(md_output_save(layouts->arena->allocator, path.data, *out_text));
}
