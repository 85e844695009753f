// The sense that has jobdoctor-gpu sample the cards. One rank of each host does it for all.
#pragma once

#include "inspect/run_sense.h"

sense_preparer run_cards_prepare;
