// Conjugate gradients on a Poisson problem, with PETSc. Prints the seconds that the solve takes.
#include <petscdmda.h>
#include <petscksp.h>

enum { SIDE = 400, ITERATIONS = 1500 };

static PetscErrorCode fill(DM grid, Mat matrix)
{
    DMDALocalInfo part;
    PetscCall(DMDAGetLocalInfo(grid, &part));
    for (PetscInt j = part.ys; j < part.ys + part.ym; j++) {
        for (PetscInt i = part.xs; i < part.xs + part.xm; i++) {
            const MatStencil star[] = {{.j = j, .i = i},
                                       {.j = j, .i = i - 1},
                                       {.j = j, .i = i + 1},
                                       {.j = j - 1, .i = i},
                                       {.j = j + 1, .i = i}};
            const PetscScalar weights[] = {4, -1, -1, -1, -1};
            PetscBool is_edge = i == 0 || j == 0 || i == SIDE - 1 || j == SIDE - 1;
            PetscCall(MatSetValuesStencil(matrix, 1, star, is_edge ? 1 : 5, star, weights,
                                          INSERT_VALUES));
        }
    }
    PetscCall(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
    return MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY);
}

int main(int argc, char **argv)
{
    DM grid;
    Mat matrix;
    Vec load, solution;
    KSP solver;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR,
                           SIDE, SIDE, PETSC_DECIDE, PETSC_DECIDE, 1, 1, NULL, NULL, &grid));
    PetscCall(DMSetUp(grid));
    PetscCall(DMCreateMatrix(grid, &matrix));
    PetscCall(fill(grid, matrix));
    PetscCall(MatCreateVecs(matrix, &solution, &load));
    PetscCall(VecSet(load, 1));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &solver));
    PetscCall(KSPSetOperators(solver, matrix, matrix));
    PetscCall(KSPSetType(solver, KSPCG));
    PetscCall(KSPSetTolerances(solver, 1e-30, 1e-300, 1e300, ITERATIONS));
    PetscCall(KSPSetFromOptions(solver));
    double start = MPI_Wtime();
    PetscCall(KSPSolve(solver, load, solution));
    double seconds = MPI_Wtime() - start;
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%g\n", seconds));
    PetscCall(KSPDestroy(&solver));
    PetscCall(VecDestroy(&load));
    PetscCall(VecDestroy(&solution));
    PetscCall(MatDestroy(&matrix));
    PetscCall(DMDestroy(&grid));
    return PetscFinalize();
}
