#pragma once

#include <vector>

#include "os/windows/handle.h"

namespace contained {

// Notices, without reading stdin, that the harness has died or hung stdin up. Its thread lasts as long as the process.
class HarnessWatch {
 public:
  // `known_pid` is that of a parent who has said that it is the harness.
  explicit HarnessWatch(bool heeds_stdin = true, int known_pid = 0);

  // Null if the harness is unknown.
  HANDLE harness() const { return harness_.get(); }

  // One of these becomes signalled when the harness has gone, and stays so. There may be none.
  std::vector<HANDLE> handles() const;

  // Looks now, rather than at the next regular time.
  bool harness_has_gone() const;

 private:
  std::shared_ptr<void> stdin_;  // our own copy, and only if it is a pipe
  Handle harness_;
  Handle hang_up_;
};

}  // namespace contained
