// What the addon's files share. N-API types stay in this folder.
#pragma once

#include <napi.h>

#include <optional>
#include <string>
#include <vector>

#include "core/process.h"
#include "core/system_error.h"

namespace contained::addon {

void export_processes(Napi::Object exports);
void export_commands(Napi::Object exports);
void export_guard(Napi::Object exports);
void export_orphans(Napi::Object exports);

// POSIX and Windows each define these three.
void export_platform(Napi::Object exports);
std::string error_name(int os_code);  // as Node names it, such as "ENOENT"
void keep_addon_loaded();             // for threads that outlive the Worker that loaded us

// Takes a string, or a Buffer for bytes that need not be UTF-8.
std::string to_string(Napi::Value value);
std::vector<std::string> to_strings(Napi::Value array);
std::vector<int> to_integers(Napi::Value array);

template <typename Item, typename Convert = Napi::Value (*)(napi_env, const Item&)>
Napi::Array to_array(Napi::Env env, const std::vector<Item>& items, Convert convert = Napi::Value::From<Item>) {
  auto array = Napi::Array::New(env, items.size());
  for (uint32_t i = 0; i < items.size(); ++i) array.Set(i, convert(env, items[i]));
  return array;
}

inline std::optional<int> to_optional_int(Napi::Value value) {
  return value.IsNumber() ? std::optional(value.As<Napi::Number>().Int32Value()) : std::nullopt;
}

ProcessId to_process_id(Napi::Value object);
Napi::Object from_process_id(Napi::Env env, ProcessId id);
Napi::String from_delivery(Napi::Env env, Delivery delivery);

// Exports a function whose SystemError reaches JavaScript as a NativeError (src/ts/native.ts).
using Callback = Napi::Value (*)(const Napi::CallbackInfo&);
void export_function(Napi::Object exports, const char* name, Callback callback);

}  // namespace contained::addon
