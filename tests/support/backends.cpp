#include "support/backends.hpp"

#include <cblas.h>

#include <cstdlib>
#include <map>
#include <string>

namespace shoal::test {
namespace {

constexpr int cpu_threads = 2;

std::map<Device, Context> contexts;

/// Ends the contexts while CUDA is still up, and keeps the reference computations on one core for each shard.
class Backends final : public testing::Environment {
  void SetUp() override { openblas_set_num_threads(1); }
  void TearDown() override { contexts.clear(); }
};

const testing::Environment* const backends = testing::AddGlobalTestEnvironment(new Backends);

class BackendTest : public testing::Test {
 public:
  BackendTest(Device device, void (*body)(Context&)) : device_(device), body_(body) {}

 private:
  void SetUp() override { require(device_); }

  void TestBody() override {
    Context& context = context_on(device_);
    const Index limit = context.workspace_limit();
    body_(context);
    context.synchronize();
    context.set_workspace_limit(limit);
  }

  Device device_;
  void (*body_)(Context&);
};

void add(const std::string& suite, const std::string& type, const char* name, const char* file, int line,
         void (*body)(Context&), Device device) {
  const std::string full_name = suite + (device == Device::cpu ? "/cpu" : "/gpu") + type;
  testing::RegisterTest(full_name.c_str(), name, nullptr, nullptr, file, line,
                        [=]() -> BackendTest* { return new BackendTest(device, body); });
}

}  // namespace

Context& context_on(Device device) {
  if (!contexts.contains(device)) {
    contexts.emplace(device, device == Device::cpu ? Context::cpu(cpu_threads) : Context::gpu());
  }
  return contexts.at(device);
}

void require(Device device) {
  if (device == Device::cpu || Context::gpu_count() > 0) return;
  const char* const required = std::getenv("SHOAL_REQUIRE_GPU");
  if (required != nullptr && std::string(required) == "1") FAIL() << "SHOAL_REQUIRE_GPU is set, but no GPU is usable";
  GTEST_SKIP() << "this test needs a GPU";
}

bool register_typed(const char* suite, const char* name, const char* file, int line, const TypedBodies& bodies) {
  for (const Device device : {Device::cpu, Device::gpu}) {
    for (std::size_t type = 0; type < bodies.size(); ++type) {
      add(suite, {'/', "sdcz"[type]}, name, file, line, bodies[type], device);
    }
  }
  return true;
}

bool register_plain(const char* suite, const char* name, const char* file, int line, void (*body)(Context&),
                    std::optional<Device> only) {
  for (const Device device : {Device::cpu, Device::gpu}) {
    if (only.value_or(device) == device) add(suite, "", name, file, line, body, device);
  }
  return true;
}

Status status_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.status();
  }
  return Status::success;
}

}  // namespace shoal::test
