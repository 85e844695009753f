#include "facts/log.h"

const char *const log_name_words[LOG_NAME_COUNT] = {"{program}", "{script}", "{file}", "{library}",
                                                    "{path}",    "{symbol}", "{name}", "{version}",
                                                    "{wanted}",  "{number}", "{host}", "{ranks}"};

enum log_name log_name_at(const char *text)
{
    enum log_name name = 0;
    while (name < LOG_NAME_COUNT && !text_starts(text, log_name_words[name]))
        name++;
    return name;
}
