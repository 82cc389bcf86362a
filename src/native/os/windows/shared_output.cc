#include "os/windows/shared_output.h"

#include "os/windows/thread.h"

namespace contained {

SharedOutput::SharedOutput(HANDLE output) {
  if (GetFileType(output) == FILE_TYPE_PIPE) pipe_ = copy_of(output);
}

// Other writers queue behind a flush.
SharedOutput::~SharedOutput() {
  if (flushing_) CancelSynchronousIo(flushing_.get());
}

// A writing end cannot be peeked at. But a flush of it returns once the reader has taken everything.
bool SharedOutput::is_held_up() {
  if (flushing_ && !is_signalled(flushing_.get())) return true;
  if (pipe_) flushing_ = start_thread([pipe = pipe_] { FlushFileBuffers(pipe.get()); });
  return false;
}

}  // namespace contained
