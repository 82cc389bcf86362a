// Ends a tree's container once its client has gone, through the engine's own command. Every call blocks.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "container/run.h"
#include "core/shutdown.h"
#include "core/subprocess.h"

namespace contained {

// What a cleanup may take beyond its graces. src/ts/backend/keeper-tree.ts allows for it.
inline constexpr int kCleanupDeadlineMs = 20'000;

// The wrapper says this, and then why.
inline constexpr const char* kContainerLeft = "the container may be left: ";

// Whether a client that ended like this may have left the engine in the middle of a request.
inline bool was_cut_off(int64_t exit_code, int signal) { return signal != 0 || exit_code >= 125; }

class Cleanup {
 public:
  // Runs the command's program, with its environment and folder.
  using Runner = std::function<SubprocessResult(const Words& argv, int timeout_ms)>;

  Cleanup(ContainerRun run, Runner runner) : run_(std::move(run)), runner_(std::move(runner)) {}

  // Gives the container what is left of the graces, stops it, and removes it if it has --rm. Empty, or why that failed.
  std::string end(Graces graces);

  // After end(), for a client that was cut off: the engine may yet create or start the container. It takes seconds.
  void look_again(int term_grace_ms);

  // Whether the engine says that the container ran out of the memory that we gave it. Only Docker does.
  bool was_out_of_memory();

 private:
  SubprocessResult ask(Words words, const Words& ids, int grace_ms = 0);
  Words list(const Words& words);
  Words find();
  void stop(const Words& ids, int term_grace_ms);

  const ContainerRun run_;
  const Runner runner_;
  int64_t deadline_ = 0;
  std::string complaint_;    // the engine's last
  bool is_settled_ = false;  // the container has been removed, or the engine cannot be asked
};

}  // namespace contained
