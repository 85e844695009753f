// usage: solve -ksp_max_it STEPS [-dm_mat_type aijcusparse -dm_vec_type cuda]
//
// Conjugate gradients on a Poisson problem, with PETSc. Without the last two options, a PETSc that
// was built for CUDA stays on the CPU and does not say so.
#include <petscdmda.h>
#include <petscksp.h>

enum { SIDE = 1500 };

static PetscErrorCode fill(DM grid, Mat matrix)
{
    DMDALocalInfo part;
    PetscCall(DMDAGetLocalInfo(grid, &part));
    for (PetscInt j = part.ys; j < part.ys + part.ym; j++) {
        for (PetscInt i = part.xs; i < part.xs + part.xm; i++) {
            const MatStencil beside[] = {{.j = j, .i = i - 1},
                                         {.j = j, .i = i + 1},
                                         {.j = j - 1, .i = i},
                                         {.j = j + 1, .i = i}};
            const PetscScalar weights[] = {4, -1, -1, -1, -1};
            MatStencil star[5] = {{.j = j, .i = i}};
            PetscInt count = 1;
            for (const MatStencil *each = beside; each < beside + 4; each++)
                if (each->i >= 0 && each->j >= 0 && each->i < SIDE && each->j < SIDE)
                    star[count++] = *each;
            PetscCall(MatSetValuesStencil(matrix, 1, star, count, star, weights, INSERT_VALUES));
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
    PC preconditioner;
    PetscReal norm;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR,
                           SIDE, SIDE, PETSC_DECIDE, PETSC_DECIDE, 1, 1, NULL, NULL, &grid));
    PetscCall(DMSetFromOptions(grid));
    PetscCall(DMSetUp(grid));
    PetscCall(DMCreateMatrix(grid, &matrix));
    PetscCall(fill(grid, matrix));
    PetscCall(MatCreateVecs(matrix, &solution, &load));
    PetscCall(VecSet(load, 1));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &solver));
    PetscCall(KSPSetOperators(solver, matrix, matrix));
    PetscCall(KSPSetType(solver, KSPCG));
    PetscCall(KSPGetPC(solver, &preconditioner));
    PetscCall(PCSetType(preconditioner, PCJACOBI));
    PetscCall(KSPSetTolerances(solver, 1e-100, 1e-100, 1e100, PETSC_DEFAULT));
    PetscCall(KSPSetFromOptions(solver));
    double start = MPI_Wtime();
    PetscCall(KSPSolve(solver, load, solution));
    PetscCall(VecNorm(solution, NORM_2, &norm));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "result %.6e\nseconds %.3f\n", (double)norm,
                          MPI_Wtime() - start));
    PetscCall(KSPDestroy(&solver));
    PetscCall(VecDestroy(&load));
    PetscCall(VecDestroy(&solution));
    PetscCall(MatDestroy(&matrix));
    PetscCall(DMDestroy(&grid));
    return PetscFinalize();
}
