#include "addon/addon.h"

#include "core/number.h"
#include "core/version.h"

namespace contained::addon {

std::string to_string(Napi::Value value) {
  if (value.IsString()) return value.As<Napi::String>();
  const auto bytes = value.As<Napi::Buffer<char>>();
  return {bytes.Data(), bytes.Length()};
}

std::vector<std::string> to_strings(Napi::Value array) {
  const auto values = array.As<Napi::Array>();
  std::vector<std::string> strings(values.Length());
  for (uint32_t i = 0; i < strings.size(); ++i) strings[i] = to_string(values.Get(i));
  return strings;
}

std::vector<int> to_integers(Napi::Value array) {
  const auto values = array.As<Napi::Array>();
  std::vector<int> integers(values.Length());
  for (uint32_t i = 0; i < integers.size(); ++i) integers[i] = values.Get(i).As<Napi::Number>();
  return integers;
}

ProcessId to_process_id(Napi::Value object) {
  const auto id = object.As<Napi::Object>();
  const std::string start = id.Get("start").As<Napi::String>();
  return {id.Get("pid").As<Napi::Number>().Int32Value(), parse_number<uint64_t>(start).value_or(0)};
}

Napi::Object from_process_id(Napi::Env env, ProcessId id) {
  auto object = Napi::Object::New(env);
  object.Set("pid", id.pid);
  object.Set("start", std::to_string(id.start));
  return object;
}

Napi::String from_delivery(Napi::Env env, Delivery delivery) {
  if (delivery == Delivery::kSent) return Napi::String::New(env, "sent");
  return Napi::String::New(env, delivery == Delivery::kGone ? "gone" : "denied");
}

void export_function(Napi::Object exports, const char* name, Callback callback) {
  const auto guarded = [callback](const Napi::CallbackInfo& info) -> Napi::Value {
    try {
      return callback(info);
    } catch (const SystemError& failure) {
      const std::string code = error_name(failure.code());
      Napi::Error error = Napi::Error::New(info.Env(), std::string(failure.call()) + " failed with " + code);
      error.Set("code", code);
      error.Set("call", failure.call());
      error.Set("phase", static_cast<double>(failure.phase()));
      throw error;
    }
  };
  exports.Set(name, Napi::Function::New(exports.Env(), guarded, name));
}

}  // namespace contained::addon

static Napi::Object initialize(Napi::Env /*env*/, Napi::Object exports) {
  using namespace contained::addon;
  keep_addon_loaded();
  exports.Set("version", contained::kVersion);
  export_processes(exports);
  export_commands(exports);
  export_guard(exports);
  export_orphans(exports);
  export_platform(exports);
  return exports;
}

NODE_API_MODULE(spawn_contained, initialize)
