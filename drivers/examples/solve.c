/* Solves with one matrix for three right-hand sides, on the CPU. */
#include <math.h>
#include <shoal/shoal.h>
#include <stdio.h>

int main(void) {
  const double a[2][2] = {{2, 1}, {1, 3}};
  double b[3][2] = {{3, 4}, {2, 1}, {1, 3}};
  int32_t info[3];
  double rcond[3];

  const shoal_matrices matrix = shoal_packed(SHOAL_DOUBLE, SHOAL_ROW_ORDER, a, 2, 2, 1);
  const shoal_matrices vectors = shoal_packed(SHOAL_DOUBLE, SHOAL_COLUMN_ORDER, b, 2, 1, 3);
  const shoal_report report = {.info = info, .rcond = rcond};

  shoal_context* context = NULL;
  shoal_status status = shoal_create_cpu(0, &context);
  if (status == SHOAL_SUCCESS) status = shoal_solve(context, &matrix, &vectors, &vectors, &report, NULL);
  shoal_destroy(context);
  if (status != SHOAL_SUCCESS) {
    fprintf(stderr, "%s\n", shoal_last_error());
    return 1;
  }

  for (int k = 0; k < 3; ++k) printf("x = (%g, %g), info %d, rcond %g\n", b[k][0], b[k][1], info[k], rcond[k]);
  return info[0] == SHOAL_INFO_GOOD && fabs(b[0][0] - 1) + fabs(b[0][1] - 1) < 1e-14 ? 0 : 1;
}
