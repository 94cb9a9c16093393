#ifndef SOLVER_H
#define SOLVER_H

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __CUDACC__
/* The solver's user defines this. */
__device__ double rhs(double t, double y);
#endif

/* Integrates y' = rhs(t, y) from t = 0 to 1, for each starting value. Returns 0 if it has. */
int solve(double *y, int count);

#ifdef __cplusplus
}
#endif

#endif
