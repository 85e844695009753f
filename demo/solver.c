/* A library outside the system's folders, in the part that libcudart plays on a real cluster. */
#include "solver.h"

double solver_pi_share(int rank, int ranks)
{
    const int steps = 100000;
    double sum = 0;
    for (int step = rank; step < steps; step += ranks) {
        double x = (step + 0.5) / steps;
        sum += 4 / (1 + x * x);
    }
    return sum / steps;
}
