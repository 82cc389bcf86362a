#include "os/windows/spawn.h"

#include "core/containment.h"
#include "os/windows/command_line.h"
#include "os/windows/descriptors.h"
#include "os/windows/environment.h"
#include "os/windows/resolve.h"
#include "os/windows/text.h"

namespace contained {
namespace {

class AttributeList {
 public:
  explicit AttributeList(DWORD capacity) {
    SIZE_T bytes = 0;
    InitializeProcThreadAttributeList(nullptr, capacity, 0, &bytes);  // fails, and gives the size
    storage_.resize(bytes);
    if (!InitializeProcThreadAttributeList(get(), capacity, 0, &bytes)) {
      throw_last_error("InitializeProcThreadAttributeList");
    }
  }
  AttributeList(const AttributeList&) = delete;
  AttributeList& operator=(const AttributeList&) = delete;
  ~AttributeList() { DeleteProcThreadAttributeList(get()); }

  LPPROC_THREAD_ATTRIBUTE_LIST get() { return reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(storage_.data()); }

  // The list only points at `handles`, which must outlive it.
  void add(DWORD_PTR attribute, std::vector<HANDLE>& handles) {
    if (handles.empty()) return;
    void* values = static_cast<void*>(handles.data());
    if (!UpdateProcThreadAttribute(get(), 0, attribute, values, handles.size() * sizeof(HANDLE), nullptr, nullptr)) {
      throw_last_error("UpdateProcThreadAttribute");
    }
  }

 private:
  std::vector<BYTE> storage_;
};

// A request in CreateProcessW's terms.
struct Command {
  std::wstring program;
  std::wstring line;
  std::wstring directory;
  std::wstring environment;
};

void check_batch_directory(const Command& command, const SpawnRequest& request) {
  if (command.directory.compare(0, 2, LR"(\\)") != 0) return;
  const std::string problem = printable(narrow(command.program)) +
                              " is a batch file, and cmd.exe cannot work in the UNC folder " +
                              printable(narrow(command.directory));
  if (request.warn) return request.warn(problem + ". It runs in the Windows folder instead.");
  throw RefusedCommand("ERR_CONTAINED_UNSUPPORTED_OPTION",
                       problem + ". Choose a cwd on a drive, or map the share to one.");
}

Command prepare(const SpawnRequest& request) {
  const Environment environment(request.env, request.marker);
  Command command;
  command.environment = environment.block();
  command.directory = resolve_directory(widen(request.cwd));
  command.program = resolve_program(widen(request.file), command.directory, environment);
  if (is_batch_file(command.program)) {
    command.directory = without_verbatim_prefix(command.directory);
    check_batch_directory(command, request);
    command.line = batch_command_line(without_verbatim_prefix(command.program), request.argv, request.verbatim);
    command.program = system_file(L"cmd.exe");  // never ComSpec, whose shell may quote differently
  } else {
    command.line = program_command_line(request.argv, request.verbatim);
  }
  return command;
}

// A console program opens a window unless it shares a console or gets a hidden one. With no console at all
// (DETACHED_PROCESS), each of its children would open one.
// As in libuv, hiding gives a console of its own to a tree that shares no descriptor, so that npm cannot retitle ours.
DWORD console_flags(const SpawnRequest& request) {
  if (request.is_detached) return DETACHED_PROCESS;
  const bool have_console = GetConsoleCP() != 0;
  if (!have_console || (request.hide && !request.shares_descriptors && !request.share_terminal))
    return CREATE_NO_WINDOW;
  return request.share_terminal ? 0 : CREATE_NEW_PROCESS_GROUP;  // a new group ignores Ctrl+C
}

struct Created {
  Handle process;
  Handle thread;
};

Created create(Command command, const SpawnRequest& request, std::vector<HANDLE> jobs, DWORD flags) {
  flags |= EXTENDED_STARTUPINFO_PRESENT | CREATE_UNICODE_ENVIRONMENT | console_flags(request);
  InheritedDescriptors descriptors(request.descriptors);
  std::vector<HANDLE> inherited = descriptors.list();
  AttributeList attributes(2);
  attributes.add(PROC_THREAD_ATTRIBUTE_HANDLE_LIST, inherited);
  attributes.add(PROC_THREAD_ATTRIBUTE_JOB_LIST, jobs);

  STARTUPINFOEXW startup{};
  startup.StartupInfo.cb = sizeof startup;
  startup.StartupInfo.dwFlags = STARTF_USESHOWWINDOW;
  startup.StartupInfo.wShowWindow = request.hide ? SW_HIDE : SW_SHOWDEFAULT;
  startup.lpAttributeList = attributes.get();
  descriptors.describe(startup.StartupInfo);

  PROCESS_INFORMATION created{};
  if (!CreateProcessW(command.program.c_str(), command.line.data(), nullptr, nullptr, !inherited.empty(), flags,
                      command.environment.data(), command.directory.c_str(), &startup.StartupInfo, &created)) {
    throw_last_error("CreateProcessW");
  }
  return {Handle(created.hProcess), Handle(created.hThread)};
}

// The process runs no instruction outside the job. Should we be killed before it joins, it stays suspended.
Handle create_then_assign(const std::vector<HANDLE>& jobs, const Command& command, const SpawnRequest& request) {
  Created created = create(command, request, {}, CREATE_SUSPENDED);
  try {
    for (HANDLE job : jobs) {
      if (!AssignProcessToJobObject(job, created.process.get())) throw_last_error("AssignProcessToJobObject");
    }
    if (ResumeThread(created.thread.get()) == static_cast<DWORD>(-1)) throw_last_error("ResumeThread");
  } catch (const SystemError&) {
    TerminateProcess(created.process.get(), kExitTerminated);
    throw;
  }
  return std::move(created.process);
}

}  // namespace

Handle spawn_in_job(const Job& job, const SpawnRequest& request) {
  const Command command = prepare(request);
  const Handle inner = create_inner_job();  // its processes keep it
  const std::vector<HANDLE> jobs{job.get(), inner.get()};
  try {
    return create(command, request, jobs, 0).process;
  } catch (const SystemError& error) {
    // A packaged program, such as the Store's python.exe, may refuse to be created inside a job.
    const int code = error.code();
    if (code != ERROR_ACCESS_DENIED && code != ERROR_NOT_SUPPORTED && code != ERROR_INVALID_PARAMETER) throw;
  }
  return create_then_assign(jobs, command, request);
}

// Windows creates every process suspended. The job ends one that our death would leave in that state.
Handle spawn_uncontained(const SpawnRequest& request) {
  const Job job(false);
  Handle process = spawn_in_job(job, request);
  job.release();
  return process;
}

}  // namespace contained
