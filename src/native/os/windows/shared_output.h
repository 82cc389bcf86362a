// A stdout that the tree shares with us, so that its reading end is another program's.
#pragma once

#include "os/windows/handle.h"

namespace contained {

class SharedOutput {
 public:
  // Keeps a copy of the handle, if it is a pipe.
  explicit SharedOutput(HANDLE output);
  SharedOutput(const SharedOutput&) = delete;
  SharedOutput& operator=(const SharedOutput&) = delete;
  ~SharedOutput();

  // Whether bytes have been waiting for the reader since the call before. It does not block.
  bool is_held_up();

 private:
  std::shared_ptr<void> pipe_;
  Handle flushing_;
};

}  // namespace contained
