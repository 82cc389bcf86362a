// The ntdll calls and records that we need. winternl.h hides most of these fields, and differs between compilers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "os/windows/handle.h"

namespace contained::nt {

static_assert(sizeof(void*) == 8, "The layouts here are those of 64-bit Windows");

using Status = LONG;
inline constexpr auto kNotImplemented = static_cast<Status>(0xC0000002);
inline constexpr auto kInvalidInfoClass = static_cast<Status>(0xC0000003);
inline constexpr auto kInfoLengthMismatch = static_cast<Status>(0xC0000004);
inline constexpr auto kPipeDisconnected = static_cast<Status>(0xC00000B0);
inline constexpr auto kPipeBroken = static_cast<Status>(0xC000014B);

struct String {
  USHORT bytes;
  USHORT capacity;
  const wchar_t* text;
};

// SYSTEM_PROCESS_INFORMATION.
struct ProcessEntry {
  ULONG next_offset;
  ULONG thread_count;
  BYTE unused1[24];
  uint64_t create_time;
  uint64_t user_time;
  uint64_t kernel_time;
  String image_name;
  LONG base_priority;
  ULONG_PTR pid;
  ULONG_PTR parent_pid;
  BYTE unused2[48];
  SIZE_T working_set;
  BYTE unused3[104];
};
static_assert(offsetof(ProcessEntry, pid) == 0x50 && offsetof(ProcessEntry, working_set) == 0x90);
static_assert(sizeof(ProcessEntry) == 0x100);

// PROCESS_BASIC_INFORMATION
struct ProcessBasics {
  Status exit_status;
  const BYTE* peb;
  ULONG_PTR affinity;
  LONG base_priority;
  ULONG_PTR pid;
  ULONG_PTR parent_pid;
};

inline constexpr size_t kPebParametersOffset = 0x20;

// The start of RTL_USER_PROCESS_PARAMETERS.
struct ProcessParameters {
  BYTE unused1[16];
  HANDLE console;
  BYTE unused2[8];
  HANDLE standard_input;
  HANDLE standard_output;
  BYTE unused3[64];
  String command_line;
  const wchar_t* environment;
  BYTE unused4[896];
  ULONG process_group;
};
static_assert(offsetof(ProcessParameters, command_line) == 0x70 && offsetof(ProcessParameters, process_group) == 0x408);

// SYSTEM_HANDLE_TABLE_ENTRY_INFO_EX. The list starts with its count and one more word.
struct HandleEntry {
  ULONG_PTR object;
  ULONG_PTR pid;
  HANDLE handle;
  BYTE unused[16];
};
static_assert(sizeof(HandleEntry) == 40);

// FILE_PIPE_LOCAL_INFORMATION
struct PipeState {
  ULONG type, configuration, maximum_instances, current_instances;
  ULONG inbound_quota, read_data_available, outbound_quota, write_quota_available;
  ULONG state, end;
};
inline constexpr ULONG kPipeStateDisconnected = 1;
inline constexpr ULONG kPipeStateConnected = 3;
inline constexpr ULONG kPipeStateClosing = 4;
inline constexpr ULONG kPipeServerEnd = 1;

inline int to_error_code(Status status) {
  static auto* const convert = find_function<ULONG NTAPI(Status)>(L"ntdll.dll", "RtlNtStatusToDosError");
  return static_cast<int>(convert(status));
}

inline constexpr int kSystemProcesses = 5;
inline constexpr int kSystemHandles = 64;

// One of those two lists, in words for the alignment that its entries need. Throws SystemError.
inline std::vector<uint64_t> query_system(int list) {
  static auto* const query =
      find_function<Status NTAPI(int, void*, ULONG, ULONG*)>(L"ntdll.dll", "NtQuerySystemInformation");
  for (ULONG size = 512 * 1024;;) {
    std::vector<uint64_t> words(size / sizeof(uint64_t) + 1);
    ULONG needed = 0;
    const Status status = query(list, words.data(), size, &needed);
    if (status >= 0) return words;
    if (status != kInfoLengthMismatch) throw SystemError("NtQuerySystemInformation", to_error_code(status));
    size = needed + size / 2;
  }
}

inline Status query_process(HANDLE process, int kind, void* buffer, size_t size) {
  static auto* const query =
      find_function<Status NTAPI(HANDLE, int, void*, ULONG, ULONG*)>(L"ntdll.dll", "NtQueryInformationProcess");
  ULONG needed = 0;
  return query(process, kind, buffer, static_cast<ULONG>(size), &needed);
}

inline Status query_basics(HANDLE process, ProcessBasics& basics) {
  constexpr int kProcessBasicInformation = 0;
  return query_process(process, kProcessBasicInformation, &basics, sizeof basics);
}

// `line` points into `text`.
struct CommandLine {
  String line;
  wchar_t text[32768];
};

inline Status query_command_line(HANDLE process, CommandLine& answer) {
  constexpr int kProcessCommandLineInformation = 60;
  return query_process(process, kProcessCommandLineInformation, &answer, sizeof answer);
}

inline Status query_pipe(HANDLE pipe, PipeState& state) {
  static auto* const query =
      find_function<Status NTAPI(HANDLE, void*, void*, ULONG, int)>(L"ntdll.dll", "NtQueryInformationFile");
  constexpr int kFilePipeLocalInformation = 24;
  ULONG_PTR io_status[2] = {};
  return query(pipe, io_status, &state, sizeof state, kFilePipeLocalInformation);
}

}  // namespace contained::nt
