#include "protocol/windows/client.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <queue>

#include "core/attempt.h"
#include "core/roles.h"
#include "core/version.h"
#include "os/windows/pipe.h"
#include "os/windows/process_handle.h"
#include "os/windows/spawn.h"
#include "os/windows/text.h"
#include "os/windows/thread.h"
#include "protocol/watch_order.h"

namespace contained {
namespace {

// A keeper without trees stays for this long, so that a run of short commands does not start one each.
constexpr std::chrono::milliseconds kIdleTime{500};
constexpr std::chrono::seconds kLongestAwait{5};

// It gets no console, so it outlives ours. And it holds neither our folder nor our environment.
Handle spawn_helper(const std::string& executable, std::vector<std::string> argv, HANDLE input) {
  SpawnRequest request;
  request.file = executable;
  request.argv = std::move(argv);
  request.cwd = narrow(system_file(L""));
  request.descriptors = {input, nullptr, nullptr};
  request.is_detached = true;
  return spawn_uncontained(request);
}

// A keeper that we have started. It exits once this has gone and its trees have ended.
class StartedKeeper {
 public:
  void start_if_missing(const std::string& executable) {
    if (id()) return;
    OneWayPipe pipe = create_one_way_pipe();
    process_ = spawn_helper(executable, {kKeeperName, std::string(kKeepCommand), std::to_string(kVersion)},
                            pipe.reading.get());
    lifeline_ = std::move(pipe.writing);
    // So that it can be signalled before its own code has run.
    copy_into(process(), create_term_event(id_of(process())).get());
  }

  HANDLE process() const { return process_.get(); }

  std::optional<ProcessId> id() const {
    return process_ && !is_exiting(process()) ? std::optional(id_of(process())) : std::nullopt;
  }

  void send(const Message& message) const {
    if (lifeline_) write_all(lifeline_.get(), encode(message));
  }

 private:
  Handle process_;
  Handle lifeline_;
};

// Runs tasks in order, on a thread that lasts as long as the keeper is needed.
class Sender {
 public:
  using Task = std::function<void(StartedKeeper&)>;

  // A task that fails leaves its tree without a keeper, and to the kernel.
  void post(Task task) {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (!is_running_) start_thread([this] { run(); });
    is_running_ = true;
    tasks_.push(std::move(task));
    changed_.notify_all();
  }

  void count_holds(int change) {
    const std::lock_guard<std::mutex> lock(mutex_);
    holds_ += change;
    changed_.notify_all();
  }

  std::optional<ProcessId> await_keeper() {
    std::unique_lock<std::mutex> lock(mutex_);
    const bool is_drained = changed_.wait_for(lock, kLongestAwait, [this] { return tasks_.empty(); });
    return is_drained ? keeper_.id() : std::nullopt;
  }

 private:
  void run() {
    const auto has_task = [this] { return !tasks_.empty(); };
    std::unique_lock<std::mutex> lock(mutex_);
    for (;;) {
      changed_.wait(lock, [&] { return has_task() || holds_ == 0; });
      if (!changed_.wait_for(lock, kIdleTime, has_task) && holds_ == 0) break;
      if (!has_task()) continue;
      const Task& task = tasks_.front();
      lock.unlock();
      attempt([&] { task(keeper_); });
      lock.lock();
      tasks_.pop();
      changed_.notify_all();
    }
    keeper_ = {};
    is_running_ = false;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::queue<Task> tasks_;  // the first stays in it while it runs
  StartedKeeper keeper_;    // not under the mutex while a task runs
  int holds_ = 0;
  bool is_running_ = false;
};

// Never freed, since its thread may run while the process exits.
Sender& sender() {
  static auto* const instance = new Sender;
  return *instance;
}

void tell_keeper(Message message) {
  sender().post([message = std::move(message)](const StartedKeeper& keeper) { keeper.send(message); });
}

std::string next_number() {
  static std::atomic<uint64_t> count{0};
  return std::to_string(++count);
}

}  // namespace

KeeperHold::KeeperHold(std::string executable) : executable_(std::move(executable)), number_(next_number()) {
  sender().count_holds(1);
}

KeeperHold::~KeeperHold() {
  attempt([&] { tell_keeper({last_word_, number_}); });
  sender().count_holds(-1);
}

void KeeperHold::start_keeper_early() const {
  attempt([&] {
    sender().post([executable = executable_](StartedKeeper& keeper) { keeper.start_if_missing(executable); });
  });
}

void KeeperHold::share(const HeldTree& tree) const {
  attempt([&] {
    const auto copy = std::make_shared<HeldTree>(tree.copy());
    sender().post([executable = executable_, number = number_, copy](StartedKeeper& keeper) {
      keeper.start_if_missing(executable);
      keeper.send(to_hold_message(number, *copy, keeper.process()));
    });
  });
}

void KeeperHold::note_graces(std::optional<int> stdin_ms, std::optional<int> term_ms) const {
  const auto to_field = [](std::optional<int> ms) { return ms ? std::to_string(*ms) : ""; };
  if (stdin_ms || term_ms) attempt([&] { tell_keeper({"graces", number_, to_field(stdin_ms), to_field(term_ms)}); });
}

void KeeperHold::note_closing() const {
  attempt([&] { tell_keeper({"closing", number_}); });
}

std::optional<ProcessId> await_keeper() { return sender().await_keeper(); }

void start_watcher(const std::string& executable, const WatchOrder& order) {
  if (!order.daemons.empty()) spawn_helper(executable, to_argv(order), nullptr);
}

}  // namespace contained
