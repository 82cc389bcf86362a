// Looks at a pipe that another process uses, without reading or writing.
#pragma once

#include <atomic>
#include <memory>

#include "os/windows/handle.h"

namespace contained {

enum class PipeStatus {
  kUnknown,  // it is no pipe, or we may not ask
  kInUse,    // no answer yet: some process is in a blocking read or write on this end
  kOpen,
  kHungUp,
};

// This waits for as long as the end is in use, so it belongs on a thread that may block.
PipeStatus probe_pipe(HANDLE pipe);

// Runs probe_pipe() on such a thread. However often one end is probed, at most one thread waits for it.
class PipeProbe {
 public:
  explicit PipeProbe(HANDLE pipe);

  // Waits a quarter of a second at most, counted from when the question was first asked.
  PipeStatus result() const;

  // The pid of the process that has connected to this end by its name, or 0.
  int client() const { return result() == PipeStatus::kOpen ? answer_->client.load() : 0; }

 private:
  struct Answer {
    std::atomic<PipeStatus> status{PipeStatus::kInUse};
    std::atomic<int> client{0};
    int64_t deadline = 0;
    Handle ready = create_event();
  };
  struct Question;

  std::shared_ptr<Answer> answer_;
};

}  // namespace contained
