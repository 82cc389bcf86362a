#include "os/windows/peb.h"

#include <array>

#include "core/process.h"
#include "os/windows/command_line.h"
#include "os/windows/environment.h"
#include "os/windows/nt.h"
#include "os/windows/process_handle.h"
#include "os/windows/text.h"

namespace contained {
namespace {

constexpr size_t kPageBytes = 4096;
constexpr size_t kLargestEnvironment = size_t{4} * 1024 * 1024;  // characters

class User {
 public:
  explicit User(HANDLE process) {
    HANDLE opened = nullptr;
    if (!OpenProcessToken(process, TOKEN_QUERY, &opened)) return;
    const Handle token(opened);
    DWORD size = 0;
    if (GetTokenInformation(token.get(), TokenUser, storage_.data(), sizeof storage_, &size))
      sid_ = storage_[0].User.Sid;
  }
  User(const User&) = delete;
  User& operator=(const User&) = delete;

  bool is(const User& other) const { return sid_ != nullptr && other.sid_ != nullptr && EqualSid(sid_, other.sid_); }
  bool is_system() const { return sid_ != nullptr && IsWellKnownSid(sid_, WinLocalSystemSid); }

 private:
  std::array<TOKEN_USER, 2 + (SECURITY_MAX_SID_SIZE / sizeof(TOKEN_USER))> storage_{};  // the SID follows the first
  PSID sid_ = nullptr;
};

Handle open_to_query(int pid) { return Handle(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid)); }

// Security products take the mere request for lsass.exe's memory for theft of credentials. So we ask only for our own
// user's, and as SYSTEM not for that of Windows' own programs.
Handle open_to_read(int pid, DWORD access) {
  static const User us(GetCurrentProcess());
  const Handle process = open_to_query(pid);  // which keeps the pid from passing on
  if (!process || !User(process.get()).is(us)) return nullptr;
  if (us.is_system()) {
    const std::wstring folder = system_file(L"");
    if (compare_names(image_path(process.get()).substr(0, folder.size()), folder) == 0) return nullptr;
  }
  return Handle(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_VM_READ | access, FALSE, pid));
}

// The start-up parameters of another process. They are its to change, so nothing in them is trusted.
class Parameters {
 public:
  explicit Parameters(int pid, DWORD access = 0) : process_(open_to_read(pid, access)) {
    nt::ProcessBasics basics{};
    const void* address = nullptr;
    readable_ = process_ && nt::query_basics(process(), basics) >= 0 && basics.peb != nullptr &&
                read(basics.peb + nt::kPebParametersOffset, static_cast<void*>(&address), sizeof address) &&
                read(address, &values_, sizeof values_);
  }

  explicit operator bool() const { return readable_; }
  const nt::ProcessParameters* operator->() const { return &values_; }
  HANDLE process() const { return process_.get(); }

  bool read(const void* address, void* to, size_t bytes) const {
    return ReadProcessMemory(process(), address, to, bytes, nullptr) != FALSE;
  }

 private:
  Handle process_;
  nt::ProcessParameters values_{};
  bool readable_ = false;
};

}  // namespace

std::vector<std::string> read_arguments(int pid) {
  const Handle process = open_to_query(pid);
  if (!process) return {};
  const auto answer = std::make_unique<nt::CommandLine>();
  const nt::Status status = nt::query_command_line(process.get(), *answer);
  if (status >= 0) return split_command_line({answer->line.text, answer->line.bytes / sizeof(wchar_t)});
  // Wine lacks that call.
  if (status != nt::kInvalidInfoClass && status != nt::kNotImplemented) return {};
  const Parameters parameters(pid);
  if (!parameters) return {};
  std::wstring line(parameters->command_line.bytes / sizeof(wchar_t), L'\0');
  if (!parameters.read(parameters->command_line.text, line.data(), line.size() * sizeof(wchar_t))) return {};
  return split_command_line(line);
}

std::vector<std::string> read_environment(int pid) {
  const Parameters parameters(pid);
  if (!parameters) return {};
  // Only its end marks the block's size, and the page after that may be unmapped.
  std::wstring block;
  while (block.size() < kLargestEnvironment) {
    const size_t done = block.size();
    const wchar_t* next = parameters->environment + done;
    const size_t bytes = kPageBytes - reinterpret_cast<uintptr_t>(next) % kPageBytes;
    if (bytes % sizeof(wchar_t) != 0) break;
    block.resize(done + bytes / sizeof(wchar_t));
    if (!parameters.read(next, &block[done], bytes)) break;
    const bool complete = block.find(std::wstring(2, L'\0'), done == 0 ? 0 : done - 1) != std::wstring::npos;
    if (complete) return split_environment_block(block.c_str());
  }
  return {};
}

std::optional<Handle> copy_standard_handle(int pid, DWORD which) {
  const Parameters parameters(pid, PROCESS_DUP_HANDLE);
  if (!parameters) return std::nullopt;
  HANDLE handle = which == STD_INPUT_HANDLE ? parameters->standard_input : parameters->standard_output;
  // Negative values are pseudo-handles: INVALID_HANDLE_VALUE would copy the process itself.
  if (reinterpret_cast<intptr_t>(handle) <= 0) return Handle();
  Handle copy = duplicate(parameters.process(), handle);
  if (!copy) return std::nullopt;
  return copy;
}

Handle open_for_handles(int pid) { return open_to_read(pid, PROCESS_DUP_HANDLE); }

ConsoleState read_console_state(int pid) {
  const Parameters parameters(pid);
  if (!parameters) return {};
  // Until its start-up is over, a detached process has INVALID_HANDLE_VALUE here.
  const bool is_detached = parameters->console == nullptr || parameters->console == INVALID_HANDLE_VALUE;
  return {static_cast<int>(parameters->process_group), !is_detached};
}

}  // namespace contained
