/* The demo's library. */
#pragma once

/* One rank's share of the integral that gives pi. */
double solver_pi_share(int rank, int ranks);
