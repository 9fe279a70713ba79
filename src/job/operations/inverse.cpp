#include "shoal/inverse.hpp"

#include "job/operations/operations.hpp"

namespace shoal::batch {

Operation inverse_operation(const InverseRequest& request) {
  const auto describe = [request](TaskBuilder& task) {
    const Index n = task.square_input();
    const InverseOptions options{task.precision(Precision::float64), request.transpose, task.options().threshold};
    task.with_type([&]<class T>(T) {
      task.matrix_result("X", n, n);
      task.determinant_results();
      task.rcond_result();
      task.residual_result(inverse_threshold<T>(n, options.precision));
      task.call([options](Context& context, const Arrays& arrays) {
        inverse<T>(context, arrays.input<T>("A"), arrays.result<T>("X"), arrays.report<T>(), options);
      });
    });
  };
  return {"inverse", request.transpose ? " --transpose" : "", "A", describe};
}

}  // namespace shoal::batch
