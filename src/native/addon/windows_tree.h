#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "addon/addon.h"
#include "addon/windows_host.h"
#include "keeper/windows/start.h"
#include "os/windows/shared_output.h"

namespace contained::addon {

// A tree that belongs to one JavaScript thread, and ends with it. Windows' own pool waits and takes each step, so the
// shutdown needs no event loop. JavaScript is woken when there is news.
class AddonTree {
 public:
  struct State {
    std::optional<DWORD> root_exit_code;
    bool root_was_killed = false;
    LimitHit limit_hit;
    std::optional<ShutdownReport> report;
    std::string cleanup_error;
  };

  explicit AddonTree(Napi::Function wake);
  AddonTree(const AddonTree&) = delete;
  AddonTree& operator=(const AddonTree&) = delete;
  ~AddonTree() { release(); }

  // Returns the descriptor that our end of the pipe at `slot` gets in the host.
  int lend(size_t slot, Handle pipe);
  // Sockets now own the descriptors, and the spawn has succeeded.
  void confirm();
  // Once the host has closed its end, which our copy would keep open.
  void drop_pipe(size_t slot);

  void start(SpawnRequest request, const std::vector<std::string>& flags, const std::string& keeper);
  // `how` is one of the methods that start the shutdown.
  void close(const std::function<void(JobTree&)>& how);
  void change_graces(std::optional<int> stdin_ms, std::optional<int> term_ms);
  void note_output() { has_new_output_ = true; }
  State state();
  // For its root and its job, which never change. Throws once the tree has been released.
  const JobTree& job_tree() const;

  void set_referenced(bool referenced);
  // Leaves whatever is left of the tree to the keeper. Safe to repeat.
  void release();

 private:
  static void on_environment_end(void* self);
  static void CALLBACK on_wait_over(PTP_CALLBACK_INSTANCE instance, void* self, PTP_WAIT wait, TP_WAIT_RESULT result);
  void step();
  void wait_for(Wait wait);
  bool is_output_waiting();

  napi_env env_;
  napi_threadsafe_function wake_ = nullptr;
  std::vector<LentDescriptor> pipes_;
  PTP_WAIT wait_ = nullptr;

  // A step can take long when it reads the evidence for sparing. What JavaScript does often must not wait for that.
  std::atomic<bool> has_new_output_{false};
  std::mutex news_mutex_;  // for these two
  std::map<size_t, Handle> outputs_;
  State state_;

  std::mutex mutex_;  // for the rest
  std::optional<SharedOutput> shared_output_;
  std::unique_ptr<JobTree> tree_;
  bool is_over_ = false;
};

}  // namespace contained::addon
