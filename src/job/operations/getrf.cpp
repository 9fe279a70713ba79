#include "shoal/getrf.hpp"

#include "job/operations/operations.hpp"

namespace shoal::batch {

Operation getrf_operation() {
  const auto describe = [](TaskBuilder& task) {
    const Index n = task.square_input();
    const GetrfOptions options{task.precision(), task.options().threshold};
    task.with_type([&]<class T>(T) {
      task.matrix_result("LU", n, n);
      task.vector_result("pivots", n, io::ElementType::int32).index_base = 1;
      task.determinant_results();
      task.residual_result(getrf_threshold<T>(n, options.precision));
      task.call([options](Context& context, const Arrays& arrays) {
        getrf<T>(context, arrays.input<T>("A"), arrays.result<T>("LU"),
                 as_vectors(arrays.result<std::int32_t>("pivots")), arrays.report<T>(), options);
      });
    });
  };
  return {"getrf", "", "A", describe};
}

}  // namespace shoal::batch
