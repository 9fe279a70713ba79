/* Approximates a matrix whose rows are spread over MPI ranks, on the CPU. */
#include <mpi.h>
#include <shoal/shoal.h>
#include <stdio.h>

enum { rows = 200, cols = 50 }; /* of each rank's panel */

static int sum_double(void* comm, double* values, int64_t count) {
  return MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_DOUBLE, MPI_SUM, *(MPI_Comm*)comm);
}

static int sum_int64(void* comm, int64_t* values, int64_t count) {
  return MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_INT64_T, MPI_SUM, *(MPI_Comm*)comm);
}

static int max_double(void* comm, double* values, int64_t count) {
  return MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_DOUBLE, MPI_MAX, *(MPI_Comm*)comm);
}

static int broadcast(void* comm, void* bytes, int64_t count) {
  return MPI_Bcast(bytes, (int)count, MPI_BYTE, 0, *(MPI_Comm*)comm);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm comm = MPI_COMM_WORLD;
  shoal_communicator ranks = {0, 1, &comm, sum_double, sum_int64, max_double, broadcast};
  MPI_Comm_rank(comm, &ranks.rank);
  MPI_Comm_size(comm, &ranks.size);

  static double a[rows][cols]; /* part of a Hilbert matrix */
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < cols; ++j) a[i][j] = 1.0 / (ranks.rank * rows + i + j + 1);
  }
  const shoal_matrices panel = shoal_packed(SHOAL_DOUBLE, SHOAL_ROW_ORDER, a, rows, cols, 1);
  const shoal_lra_options options = {.tolerance = 1e-10};

  shoal_context* context = NULL;
  shoal_lra_result result;
  if (shoal_create_cpu(1, &context) != SHOAL_SUCCESS ||
      shoal_lra(context, &panel, &options, &ranks, &result) != SHOAL_SUCCESS) {
    fprintf(stderr, "%s\n", shoal_last_error());
    return MPI_Abort(comm, 1);
  }
  if (ranks.rank == 0) printf("rank %d of %d, error %g\n", (int)result.rank, cols, result.error);
  const int good = result.info == SHOAL_INFO_GOOD && result.rank < cols / 2;

  shoal_lra_free(&result);
  shoal_destroy(context);
  MPI_Finalize();
  return good ? 0 : 1;
}
