// An owner's side of the keeper on Windows. All the trees of a process share one keeper. A thread starts it and writes
// to it, so nothing here blocks but await_keeper().
#pragma once

#include <optional>
#include <string>

#include "protocol/windows/held_tree.h"

namespace contained {

// One tree's place with the keeper. If the keeper cannot start or has been killed, this has no effect.
class KeeperHold {
 public:
  explicit KeeperHold(std::string executable);
  KeeperHold(const KeeperHold&) = delete;
  KeeperHold& operator=(const KeeperHold&) = delete;
  // Leaves the tree to the keeper, unless its shutdown is over.
  ~KeeperHold();

  // Lets the keeper's start overlap with the root's. Without this call, share() starts the keeper.
  void start_keeper_early() const;

  void share(const HeldTree& tree) const;
  void note_graces(std::optional<int> stdin_ms, std::optional<int> term_ms) const;
  void note_closing() const;

  // These two say what the destructor is to tell the keeper.
  void mark_over() { last_word_ = "over"; }
  void mark_kept() { last_word_ = "keep"; }

  const std::string& executable() const { return executable_; }

 private:
  const std::string executable_;
  const std::string number_;
  const char* last_word_ = "end";
};

// Waits until all that was said so far has been written. Nothing if no keeper is running.
std::optional<ProcessId> await_keeper();

}  // namespace contained
