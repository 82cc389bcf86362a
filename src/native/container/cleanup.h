// Ends containers through the engine's own command. Every call blocks.
#pragma once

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
  // For the containers with the run's label or, if there are `ids`, for those among them. `runner` starts the engine's
  // client.
  Cleanup(ContainerRun run, SubprocessRunner runner, Words ids = {})
      : run_(std::move(run)), runner_(std::move(runner)), ids_(std::move(ids)), left_(ids_) {}

  // Gives them what is left of the graces, stops them, and removes them if they have --rm. Empty, or why that failed.
  std::string end(Graces graces);

  // After end(), once nobody is waiting. It gives a slow engine far more time. And if the client was cut off, it looks
  // again for some seconds, since the engine may yet create or start the container.
  void follow_up(int term_grace_ms, bool client_was_cut_off);

  // False if follow_up() would return at once.
  bool needs_follow_up(bool client_was_cut_off) const { return has_timed_out_ || (client_was_cut_off && !is_settled_); }

  // Whether the engine says that the container ran out of the memory that we gave it.
  bool was_out_of_memory();

  // The containers that end() last saw.
  const Words& left() const { return left_; }

 private:
  SubprocessResult ask(Words words, const Words& ids, int64_t extra_ms = 0);
  Words list(const Words& words);
  bool is_copy(const std::string& id, const std::optional<Words>& images);
  const Words& find();
  void stop(const Words& ids, int term_grace_ms);

  const ContainerRun run_;
  const SubprocessRunner runner_;
  const Words ids_;
  Words left_;
  int64_t deadline_ = 0;
  int patience_ = 1;            // multiplies each time limit
  std::string complaint_;       // the engine's last
  bool has_timed_out_ = false;  // in the last end()
  bool is_settled_ = false;     // the container has been removed, or the engine cannot be asked
};

// The command `end-containers ENGINE TERM_GRACE_MS rm|keep ID...`, which `reap` runs. It prints the ids that are left,
// says why on stderr, and returns the exit code. Throws std::invalid_argument.
inline constexpr std::string_view kEndContainersCommand = "end-containers";
int end_containers(const Words& arguments, const SubprocessRunner& runner);

}  // namespace contained
