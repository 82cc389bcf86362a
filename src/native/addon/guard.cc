#include "guard/guard.h"

#include <memory>
#include <mutex>

#include "addon/addon.h"
#include "core/containment.h"

namespace contained::addon {
namespace {

// Calling a threadsafe function after its environment has ended aborts the process, so the end disconnects it first.
struct Notifier {
  std::mutex mutex;
  Napi::ThreadSafeFunction function;
  bool connected = true;
};

Napi::Value js_start_guard(const Napi::CallbackInfo& info) {
  Napi::Env env = info.Env();
  const auto notifier = std::make_shared<Notifier>();
  notifier->function = Napi::ThreadSafeFunction::New(env, info[1].As<Napi::Function>(), "spawn-contained guard", 0, 1);
  notifier->function.Unref(env);
  env.AddCleanupHook([notifier] {
    const std::lock_guard<std::mutex> lock(notifier->mutex);
    notifier->connected = false;
  });
  const auto given = info[0].As<Napi::Object>();
  GuardOptions options;
  options.grace_ms = given.Get("graceMs").As<Napi::Number>();
  options.marker = given.Get("marker").As<Napi::String>();
  options.grace_given = given.Get("isGraceGiven").As<Napi::Boolean>();
  options.daemons = parse_containment(to_strings(given.Get("flags")), read_environment(own_process().pid)).daemons;
  options.keeper = given.Get("keeper").As<Napi::String>();
  options.tree_spares_daemons = given.Get("treeSparesDaemons").As<Napi::Boolean>();
  start_guard(options, [notifier] {
    const std::lock_guard<std::mutex> lock(notifier->mutex);
    if (notifier->connected) notifier->function.NonBlockingCall();
  });
  return env.Undefined();
}

Napi::Value js_finish_guard(const Napi::CallbackInfo& info) {
  finish_guard();
  return info.Env().Undefined();
}

}  // namespace

void export_guard(Napi::Object exports) {
  export_function(exports, "startGuard", js_start_guard);
  export_function(exports, "finishGuard", js_finish_guard);
}

}  // namespace contained::addon
