// The part of jobdoctor that is sent to hosts that lack it: `jobdoctor agent` and nothing else.
#include "cli/options.h"
#include "inspect/agent.h"
#include "system/output.h"

int main(int count, char **words)
{
    output_prepare();
    return count < 3 || agent_run(arena_create(), words[2]) ? STATUS_OK : STATUS_USAGE;
}
