#include "job/batch/pipeline.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <future>

#include "comm/signals.hpp"
#include "io/checksum.hpp"
#include "job/batch/progress.hpp"
#include "job/batch/worker.hpp"

namespace shoal::batch {
namespace {

constexpr double report_interval = 0.05;
constexpr double serving_interval = 5e-4;
constexpr double failure_patience = 10;  // seconds for the other ranks to finish the chunk in hand

class Pipeline {
 public:
  Pipeline(Session& session, Context& context, Plan& plan, io::Output& output, const PipelineOptions& options)
      : session_(session),
        world_(session.world()),
        context_(context),
        plan_(plan),
        output_(output),
        options_(options) {}

  Completion run() {
    world_.agree([&] {
      resources_ = measure_resources();
      sizing_ = choose_sizing(plan_, resources_);
    });
    open_result();
    const Index resumed = checkpoint_.done;
    const std::exception_ptr error = work();
    clock_.time(io::Stage::communication, [&] { conclude(error); });
    Tally all;
    for (const Tally& each : world_.allgather(tally_)) all.merge(each);
    return {output_.finish(context_.device(), all.flagged, clock_.seconds(), resumed), resumed, all};
  }

 private:
  [[nodiscard]] Resources measure_resources() const {
    const bool on_gpu = context_.device() == Device::gpu;
    return {context_.device(),
            world_.size(),
            session_.threads(),
            sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / session_.local_size(),
            on_gpu ? free_gpu_memory(session_.gpu()->ordinal) / session_.ranks_per_gpu() : 0,
            options_.memory};
  }

  void open_result() {
    std::vector<io::ResultDataset> datasets;
    world_.on_root([&] { datasets = plan_.datasets(); });
    if (auto resumed = output_.resume(datasets)) {
      plan_.locate(std::move(resumed->offsets));
      checkpoint_ = resumed->checkpoint;
      if (checkpoint_.done <= plan_.count() && reread_saved() == checkpoint_.checksum) return;
      output_.reject_partial("the results saved in it do not match their checksum");
      output_.discard();
      checkpoint_ = {};
      tally_ = {};
    }
    plan_.locate(output_.add(datasets));
  }

  /// Shares out the results of the earlier run, tallies them, and returns their checksum.
  std::uint64_t reread_saved() {
    std::uint64_t sum = 0;
    world_.agree([&] {
      HostBuffer buffer;
      std::byte* memory = buffer.reserve(sizing_.chunk_bytes, std::nullopt);
      const auto boundary = [&](Index rank) { return checkpoint_.done * rank / world_.size(); };
      const Index end = boundary(world_.rank() + 1);
      for (Index first = boundary(world_.rank()); first < end;) {
        if (stop_requested()) throw Stopped(stop_message());
        const Chunk chunk = plan_.cut({first, end - first}, sizing_.chunk_bytes);
        const std::vector<io::Extent> results = plan_.results_of(chunk, memory);
        clock_.time(io::Stage::read, [&] {
          for (const io::Extent& extent : results) output_.writer().read(extent.offset, extent.bytes);
        });
        sum += io::checksum(results);
        tally_.add(plan_, chunk, memory);
        first = chunk.matrices.end();
      }
    });
    return world_.allreduce(sum, Reduce::sum);
  }

  /// Returns this rank's error, if it had one.
  std::exception_ptr work() {
    Processor processor(session_, context_, plan_, sizing_, resources_.gpu_bytes);
    Worker worker(plan_, sizing_, processor, output_, clock_, options_.checkpoint_seconds);
    if (world_.is_root()) {
      lead(worker);
    } else {
      follow(worker);
    }
    tally_.merge(worker.tally());
    return worker.error();
  }

  void follow(Worker& worker) {
    for (bool last = false; !last;) {
      const RankReport report = worker.next_report(report_interval);
      last = report.last;
      worker.accept(clock_.time(io::Stage::communication, [&] {
        world_.send(0, report.encode());
        return Grant::decode(world_.receive().words);
      }));
      abort_if_overdue(worker.error());
    }
  }

  /// Rank 0's main thread never reads, computes or syncs, so it answers at once.
  void lead(Worker& worker) {
    Dispatcher dispatcher(plan_, sizing_, world_.size(), checkpoint_);
    Progress progress(options_.label, checkpoint_.done, plan_.count(), options_.output.quiet);
    std::future<void> saving;
    const auto save = [this, &worker](io::Checkpoint reached) { worker.fail(attempt([&] { output_.save(reached); })); };
    for (bool working = true; !dispatcher.all_ranks_done();) {
      if (working) {
        const RankReport report = worker.next_report(world_.size() > 1 ? serving_interval : report_interval);
        working = !report.last;
        worker.accept(dispatcher.answer(report));
      } else {
        std::this_thread::sleep_for(std::chrono::duration<double>(serving_interval));
        dispatcher.answer({.halting = stop_requested() || worker.error()});
      }
      while (const auto message = world_.try_receive()) {
        clock_.time(io::Stage::communication, [&] {
          world_.send(message->sender, dispatcher.answer(RankReport::decode(message->words)).encode());
        });
      }
      const io::Checkpoint reached = dispatcher.checkpoint();
      const bool idle = !saving.valid() || saving.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
      if (idle && reached.done > checkpoint_.done && reached.done < plan_.count()) {
        checkpoint_ = reached;
        saving = std::async(std::launch::async, save, reached);
      }
      progress.show(dispatcher.written());
      abort_if_overdue(worker.error());
    }
    if (saving.valid()) saving.wait();
    const bool advanced = dispatcher.checkpoint().done > checkpoint_.done;
    checkpoint_ = dispatcher.checkpoint();
    if (advanced && checkpoint_.done < plan_.count()) save(checkpoint_);
  }

  /// A rank cannot be interrupted within a matrix, and a failure should not wait long for that.
  void abort_if_overdue(const std::exception_ptr& error) {
    if (!error) since_failure_.restart();
    if (error && world_.size() > 1 && since_failure_.seconds() > failure_patience) session_.abort(error);
  }

  /// Throws on every rank unless all matrices are written.
  void conclude(const std::exception_ptr& error) {
    if (!error) {
      world_.barrier();
    } else if (!world_.barrier(failure_patience)) {
      session_.abort(error);
    }
    try {
      world_.agree_on(error);
    } catch (const Failure& failure) {
      if (failure.code() == Exit::refused) output_.discard();
      throw;
    }
    world_.broadcast(checkpoint_);
    if (checkpoint_.done < plan_.count()) throw AgreedFailure(stop_message(), Exit::stopped);
  }

  [[nodiscard]] std::string stop_message() const {
    return fmt::format("stopped with {} of {} matrices saved in {}.partial; run the same command again to resume",
                       checkpoint_.done, plan_.count(), options_.output.path);
  }

  Session& session_;
  const Ranks& world_;
  Context& context_;
  Plan& plan_;
  io::Output& output_;
  const PipelineOptions& options_;
  Resources resources_;
  Sizing sizing_;
  StageClock clock_;
  io::Checkpoint checkpoint_;
  Tally tally_;
  Stopwatch since_failure_;
};

}  // namespace

Completion run_pipeline(Session& session, Context& context, Plan& plan, io::Output& output,
                        const PipelineOptions& options) {
  return Pipeline(session, context, plan, output, options).run();
}

}  // namespace shoal::batch
