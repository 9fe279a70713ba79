#include "shoal/eigh.hpp"

#include <algorithm>

#include "comm/failure.hpp"
#include "job/operations/operations.hpp"

namespace shoal::batch {
namespace {

std::string spell(Triangle triangle) {
  if (triangle == Triangle::both) return "";
  return triangle == Triangle::lower ? " --uplo lower" : " --uplo upper";
}

}  // namespace

Operation eigh_operation(const EigenRequest& request) {
  const auto describe = [request](TaskBuilder& task) {
    const Index n = task.square_input();
    const EigenOptions options{request.triangle, task.precision(), task.options().threshold};
    task.with_type([&]<class T>(T) {
      task.vector_result("W", n, io::element_type_of<Real<T>>());
      if (request.values_only) {
        task.call([options](Context& context, const Arrays& arrays) {
          eigvalsh<T>(context, arrays.input<T>("A"), as_vectors(arrays.result<Real<T>>("W")), arrays.report<T>(),
                      options);
        });
        return;
      }
      task.matrix_result("Z", n, n);
      task.residual_result(eigen_threshold<T>(n, options.precision));
      task.check_result("orthogonality", eigh_orthogonality_threshold<T>(n, options.precision));
      task.call([options](Context& context, const Arrays& arrays) {
        eigh<T>(context, arrays.input<T>("A"), as_vectors(arrays.result<Real<T>>("W")), arrays.result<T>("Z"),
                arrays.report<T>(), options);
      });
    });
  };
  return {"eigh", spell(request.triangle) + (request.values_only ? " --values-only" : ""), "A", describe};
}

Operation eigcheck_operation(const EigenRequest& request) {
  const auto describe = [request](TaskBuilder& task) {
    if (task.options().no_check) throw Refusal("--no-check leaves eigcheck nothing to do");
    const Index n = task.square_input();
    const io::Dataset z = task.find("Z", request.z, Holds::matrices);
    require_shape(z, n, std::min(n, z.cols()), "to hold eigenvectors of A in their columns");
    task.take("Z", z);
    task.take_real_vectors("W", task.find("W", request.w, Holds::real_vectors), z.cols());
    const EigenOptions options{request.triangle, task.precision(), task.options().threshold};
    task.with_type([&]<class T>(T) {
      task.residual_result(eigen_threshold<T>(n, options.precision));
      task.check_result("orthogonality", eigcheck_orthogonality_threshold<T>(n, options.precision));
      task.call([options](Context& context, const Arrays& arrays) {
        eigcheck<T>(context, arrays.input<T>("A"), as_vectors(arrays.input<Real<T>>("W")), arrays.input<T>("Z"),
                    arrays.report<T>(), options);
      });
    });
  };
  return {"eigcheck", spell(request.triangle), "A", describe};
}

}  // namespace shoal::batch
