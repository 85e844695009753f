// The sense for loading: `check`'s survey beside the running rank, and the loader's own account.
#pragma once

#include "inspect/run_sense.h"

sense_preparer run_loading_prepare;
