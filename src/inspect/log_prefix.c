#include "inspect/log_prefix.h"

#include <ctype.h>

// In a shape, R is a rank, H a host, N a number, J any word, T a date or time, and _ blanks.
static const struct shape {
    const char *text;
    enum log_launcher launcher;
} shapes[] = {
    {"[J,R]<stdout>:", LOG_OPEN_MPI},
    {"[J,R]<stderr>:", LOG_OPEN_MPI},
    {"[J,R][H:J]<stdout>:", LOG_OPEN_MPI},
    {"[J,R][H:J]<stderr>:", LOG_OPEN_MPI},
    {"[R]<stdout>:", LOG_OPEN_MPI},
    {"[R]<stderr>:", LOG_OPEN_MPI},
    {"<stdout>:"},
    {"<stderr>:"},
    {"[rankR]:"},
    {"[defaultN]:"},
    {"[R] ", LOG_HYDRA},
    {"R: ", LOG_SLURM},
    {"[H:N]"},    // Open MPI's own messages
    {"[H:N_:N]"}, // UCX
    {"[H:N_:N:N]"},
    {"H:N:N [N] NCCL"},
    {"[proxy:N:N@H]", LOG_HYDRA},
    {"[proxy:N@H]", LOG_HYDRA},
    {"Abort(N) on node N (rank R in comm 0):"},
    {"[_T"},
    {"T"},
};

static const char digits[] = "0123456789";

static size_t host_length(const char *at)
{
    size_t length = 0;
    while (isalnum((unsigned char)at[length]) ||
           (length && at[length] && strchr("-._", at[length])))
        length++;
    return length > strspn(at, digits) && !(isdigit((unsigned char)*at) && at[4 % length] == '-')
               ? length
               : 0;
}

static size_t time_length(const char *at)
{
    if (isdigit((unsigned char)*at))
        return strspn(at, "0123456789-+:.,/TZ");
    if (!isupper((unsigned char)*at))
        return 0;
    char word[4] = "";
    memcpy(word, at, strnlen(at, 3));
    return text_among(word, "Mon Tue Wed Thu Fri Sat Sun Jan Feb Mar Apr May Jun Jul Aug Sep Oct "
                            "Nov Dec UTC GMT") &&
                   !isalnum((unsigned char)at[3])
               ? 3
               : 0;
}

// What follows the shape, or NULL if the text does not start with it.
static const char *read_shape(const struct shape *shape, const char *at, struct log_prefix *prefix)
{
    struct log_prefix read = *prefix;
    read.launcher = read.launcher ? read.launcher : shape->launcher;
    for (const char *item = shape->text; *item; item++) {
        size_t length = *at == *item;
        if (item[0] == 'N' && item[1] == 'C') { // NCCL, which holds no number
            at = text_after(at, item);
            break;
        }
        if (*item == 'R' || *item == 'N')
            length = strspn(at, digits);
        else if (*item == 'H')
            length = host_length(at);
        else if (*item == 'J')
            length = strcspn(at, ",[] ");
        else if (*item == 'T')
            length = time_length(at);
        else if (*item == '_')
            length = strspn(at, " ");
        if (!length && *item != '_')
            return NULL;
        // The launcher's rank comes first, and is the job's.
        if (*item == 'R' && !read.rank.start)
            read.rank = (struct span){at, at + length};
        if (*item == 'H')
            read.host = (struct span){at, at + length};
        at += length;
    }
    if (at)
        *prefix = read;
    return at;
}

struct log_prefix log_prefix_read(const char *line, const char *message)
{
    struct log_prefix prefix = {0};
    for (const char *at = line; at && (at += strspn(at, " \t>|]")) < message;) {
        const char *next = NULL;
        for (size_t i = 0; !next && i < COUNT_OF(shapes); i++)
            if (*shapes[i].text == *at || isupper((unsigned char)*shapes[i].text))
                next = read_shape(&shapes[i], at, &prefix);
        at = next;
    }
    return prefix;
}
