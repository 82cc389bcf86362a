#include "addon/windows_host.h"

#include <tuple>

#include "addon/addon.h"

namespace contained::addon {
namespace {

// Looked up rather than imported, so that the addon still loads in a host that lacks one.
template <typename Function>
Function* find_in_host(const char* name) {
  auto* function = find_function<Function>(nullptr, name);
  return function != nullptr ? function : find_function<Function>(L"libnode.dll", name);
}

template <typename Function>
Function* require_from_host(const char* name) {
  auto* function = find_in_host<Function>(name);
  if (function == nullptr) throw SystemError(std::string("GetProcAddress of the host's ") + name, ERROR_NOT_SUPPORTED);
  return function;
}

void close_in_host(int fd) {
  static auto* const close = find_in_host<int(void* loop, void* request, int fd, void* callback)>("uv_fs_close");
  uint64_t request[256] = {};  // several times the size of a uv_fs_t
  if (close != nullptr) close(nullptr, request, fd, nullptr);
}

HANDLE (*descriptor_lookup())(int) {
  static auto* const lookup = require_from_host<HANDLE(int)>("uv_get_osfhandle");
  return lookup;
}

}  // namespace

HANDLE host_handle(int fd) {
  HANDLE handle = descriptor_lookup()(fd);
  return reinterpret_cast<intptr_t>(handle) > 0 ? handle : nullptr;  // -1 is closed; -2 is stdio without a console
}

LentDescriptor::LentDescriptor(Handle handle) {
  static auto* const open = require_from_host<int(HANDLE)>("uv_open_osfhandle");
  descriptor_lookup();  // so that the destructor's use cannot throw
  witness_ = copy_of(handle.get());
  fd_ = open(handle.get());
  if (fd_ < 0) throw SystemError("uv_open_osfhandle", ERROR_TOO_MANY_OPEN_FILES);
  std::ignore = handle.release();
}

LentDescriptor::~LentDescriptor() {
  if (witness_ && same_object(host_handle(fd_), witness_.get())) close_in_host(fd_);
}

std::string error_name(int os_code) {
  static auto* const translate = find_in_host<int(int)>("uv_translate_sys_error");
  static auto* const name = find_in_host<const char*(int)>("uv_err_name");
  if (translate != nullptr && name != nullptr) return name(translate(os_code));
  if (os_code == ERROR_FILE_NOT_FOUND || os_code == ERROR_PATH_NOT_FOUND) return "ENOENT";
  return os_code == ERROR_NOT_SUPPORTED ? "ENOTSUP" : "UNKNOWN";
}

void keep_addon_loaded() {
  static const wchar_t inside_addon = 0;
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN, &inside_addon, &module);
}

}  // namespace contained::addon
