#include "os/windows/pipe_probe.h"

#include <list>
#include <mutex>

#include "core/clock.h"
#include "os/windows/nt.h"
#include "os/windows/thread.h"

namespace contained {
namespace {

constexpr int kProbeTimeMs = 250;

// A pipe that was made to be a child's stdio has both of its ends opened by one process, and so has no client.
int read_client(HANDLE pipe) {
  nt::PipeState state{};
  ULONG client = 0;
  ULONG server = 0;
  if (nt::query_pipe(pipe, state) < 0 || state.end != nt::kPipeServerEnd || state.state != nt::kPipeStateConnected) {
    return 0;
  }
  if (!GetNamedPipeClientProcessId(pipe, &client) || !GetNamedPipeServerProcessId(pipe, &server)) return 0;
  return client == server ? 0 : static_cast<int>(client);
}

}  // namespace

PipeStatus probe_pipe(HANDLE pipe) {
  if (GetFileType(pipe) != FILE_TYPE_PIPE) return PipeStatus::kUnknown;
  // PeekNamedPipe reports a hang-up only once all the data has been read.
  nt::PipeState state{};
  const nt::Status status = nt::query_pipe(pipe, state);
  if (status == nt::kPipeBroken || status == nt::kPipeDisconnected) return PipeStatus::kHungUp;
  if (status < 0) return PipeStatus::kUnknown;
  const bool hung_up = state.state == nt::kPipeStateClosing || state.state == nt::kPipeStateDisconnected;
  return hung_up ? PipeStatus::kHungUp : PipeStatus::kOpen;
}

// Only its thread owns this, so that our copy of the end does not keep the pipe open for longer than the probe takes.
struct PipeProbe::Question {
  Handle pipe;
  std::shared_ptr<Answer> answer = std::make_shared<Answer>();
};

PipeProbe::PipeProbe(HANDLE pipe) {
  if (GetFileType(pipe) != FILE_TYPE_PIPE) return;
  static std::mutex mutex;
  static std::list<std::weak_ptr<Question>> asked;
  const std::lock_guard<std::mutex> lock(mutex);
  asked.remove_if([](const std::weak_ptr<Question>& question) { return question.expired(); });
  for (const std::weak_ptr<Question>& earlier : asked) {
    const std::shared_ptr<Question> open = earlier.lock();
    if (open && open->answer->status == PipeStatus::kInUse && same_object(open->pipe.get(), pipe)) {
      answer_ = open->answer;
      return;
    }
  }
  const auto question = std::make_shared<Question>();
  question->pipe = duplicate(GetCurrentProcess(), pipe);
  question->answer->deadline = now_ms() + kProbeTimeMs;
  start_thread([question] {
    question->answer->client = read_client(question->pipe.get());
    question->answer->status = probe_pipe(question->pipe.get());
    SetEvent(question->answer->ready.get());
  });
  asked.push_back(question);
  answer_ = question->answer;
}

PipeStatus PipeProbe::result() const {
  if (!answer_) return PipeStatus::kUnknown;
  WaitForSingleObject(answer_->ready.get(), time_until(answer_->deadline, now_ms()));
  return answer_->status;
}

}  // namespace contained
