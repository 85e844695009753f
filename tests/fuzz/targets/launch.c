// A command line, then a form feed, then the text of the file "f" that the line may name: a host
// file, an app file or a Java argument file. No path leads out of a root of our own.
#include "fuzz.h"

#include "base/ranges.h"
#include "base/shell.h"
#include "launch/hosts.h"
#include "launch/rewrite.h"
#include "launch/run_line.h"
#include "launch/spelling.h"
#include "launch/translate.h"
#include "loader/java_arguments.h"

#include <assert.h>
#include <ctype.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static void write_file(const char *path, struct bytes content)
{
    int file = open(path, O_WRONLY | O_CREAT, 0700);
    assert(write(file, content.data, content.size) == (ssize_t)content.size);
    assert(ftruncate(file, (off_t)content.size) == 0);
    close(file);
}

// Each holds only the words by which the real launcher is known.
static void install_launchers(void)
{
    write_file("root/mpirun", text_bytes("\177ELF libopen-rte"));
    write_file("root/mpiexec", text_bytes("\177ELF hydra_pmi_proxy"));
    write_file("root/mpirun.intel", text_bytes("I_MPI_MPIRUN="));
    write_file("root/srun", text_bytes("\177ELF"));
}

static void spell(struct arena *arena, const struct launch_line *line)
{
    strings references = {0};
    touch_text(line_spell(arena, line, false, &references));
}

static void rewrite(struct arena *arena, const struct launch_line *line, size_t choice)
{
    struct launch_line changed = line_clone(arena, line);
    vec_each (segment, changed.segments)
        line_set_variable(arena, &changed, segment, "LD_LIBRARY_PATH", "/a b",
                          (enum rewrite_style)(choice % 3));
    spell(arena, &changed);
    changed = line_clone(arena, line);
    if (line_translate(arena, &changed, choice % 2 ? "/mpirun" : "/mpiexec", (sightings){0}))
        spell(arena, &changed);
}

// Ranges of thousands of hosts would take nearly all of the time. A unit test has their limit.
static bool may_name_many_hosts(struct bytes input)
{
    size_t brackets = 0, digits = 0;
    for (size_t at = 0; at < input.size; at++) {
        brackets += input.data[at] == '[';
        digits = isdigit(input.data[at]) ? digits + 1 : 0;
        if (brackets > 2 || (brackets && digits > 2))
            return true;
    }
    return false;
}

void fuzz(struct arena *arena, struct bytes input)
{
    if (mkdir("root", 0700) == 0)
        install_launchers();
    const bool has_many_hosts = may_name_many_hosts(input);
    strings words = shell_split(arena, text_of_bytes(arena, take_part(arena, &input)));
    touch_strings(java_split_file(arena, input));
    touch_strings(java_split_variable(arena, text_of_bytes(arena, input)));
    if (!words.count)
        return;
    write_file("root/f", input);

    struct files *files;
    struct launch_line line;
    assert(files_rooted(arena, "root", &files) == 0);
    strings marks = strings_contain(words, "./marked") ? STRINGS("./marked") : (strings){0};
    const strings environment = STRINGS("PATH=/", "LD_LIBRARY_PATH=/a b", "API_TOKEN=unguessable");
    if (line_read(arena, files, environment, command_as_typed(arena, (strings){0}, words), marks,
                  &line))
        return;
    spell(arena, &line);
    touch_text(line_scrub(arena, &line, text_of_bytes(arena, input)));
    line_needs_allocation(&line);
    vec_each (segment, line.segments) {
        touch_text(segment_directory(arena, &line, segment));
        if (!has_many_hosts)
            touch_text(ranges_of_hosts(arena, hosts_of_segment(arena, &line, segment)));
        const struct edit option = {EDIT_OPTION, "-Djava.library.path=", "/lib"};
        touch_strings(command_with_edit(arena, segment->command, option).words);
    }
    if (line.launcher && !has_many_hosts) {
        run_line_error_route(arena, &line);
        rewrite(arena, &line, words.count);
    }
}
