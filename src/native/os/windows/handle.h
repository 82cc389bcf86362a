// Ownership of kernel handles, and the little that every Win32 caller needs.
#pragma once

#include <windows.h>

#include <memory>

#include "core/system_error.h"

namespace contained {

struct HandleCloser {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, HandleCloser>;

[[noreturn]] inline void throw_last_error(const char* call) {
  const auto code = static_cast<int>(GetLastError());
  throw SystemError(call, code);
}

// Takes what a creating call returned. Win32 has two values for failure.
inline Handle own(HANDLE handle, const char* call) {
  if (handle == nullptr || handle == INVALID_HANDLE_VALUE) throw_last_error(call);
  return Handle(handle);
}

// Copies a handle of `owner` into this process. Empty on failure.
inline Handle duplicate(HANDLE owner, HANDLE handle, bool inheritable = false) {
  HANDLE copy = nullptr;
  const BOOL copied = DuplicateHandle(owner, handle, GetCurrentProcess(), &copy, 0, inheritable, DUPLICATE_SAME_ACCESS);
  return Handle(copied ? copy : nullptr);
}

inline Handle copy_of(HANDLE ours) { return own(duplicate(GetCurrentProcess(), ours).release(), "DuplicateHandle"); }

// Returns the value that the copy has in that process, which owns it.
inline HANDLE copy_into(HANDLE process, HANDLE ours) {
  HANDLE theirs = nullptr;
  if (!DuplicateHandle(GetCurrentProcess(), ours, process, &theirs, 0, FALSE, DUPLICATE_SAME_ACCESS)) {
    throw_last_error("DuplicateHandle");
  }
  return theirs;
}

inline Handle create_event() { return own(CreateEventW(nullptr, TRUE, FALSE, nullptr), "CreateEventW"); }

inline bool is_signalled(HANDLE handle) { return WaitForSingleObject(handle, 0) == WAIT_OBJECT_0; }

// A function of a module that is already loaded, or of the executable if `module` is null. Null if there is none.
template <typename Function>
Function* find_function(const wchar_t* module, const char* name) {
  return reinterpret_cast<Function*>(reinterpret_cast<void*>(GetProcAddress(GetModuleHandleW(module), name)));
}

// A function of a system DLL that is loaded only when it is needed. Throws SystemError.
template <typename Function>
Function* load_function(const wchar_t* module, const char* name) {
  if (LoadLibraryExW(module, nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32) == nullptr) throw_last_error("LoadLibraryExW");
  auto* function = find_function<Function>(module, name);
  if (function == nullptr) throw_last_error("GetProcAddress");
  return function;
}

// Whether two handles refer to one object. The function is not in kernel32's import library.
inline bool same_object(HANDLE first, HANDLE second) {
  static auto* const compare = find_function<BOOL WINAPI(HANDLE, HANDLE)>(L"kernelbase.dll", "CompareObjectHandles");
  return compare != nullptr && compare(first, second);
}

}  // namespace contained
