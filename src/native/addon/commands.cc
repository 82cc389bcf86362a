// Lets JavaScript read a command line as the wrapper and the keeper do.
#include "addon/addon.h"
#include "container/run.h"
#include "core/containment.h"

namespace contained::addon {
namespace {

template <auto parse>
Napi::Value js_parse(const Napi::CallbackInfo& info) {
  const auto number = parse(to_string(info[0]));
  return number ? Napi::Number::New(info.Env(), static_cast<double>(*number)) : info.Env().Undefined();
}

Napi::Value js_explain_missing_command(const Napi::CallbackInfo& info) {
  return Napi::String::New(info.Env(),
                           explain_missing_command(to_string(info[0]), to_strings(info[1]), to_string(info[2])));
}

Napi::Value js_leaves_container_out(const Napi::CallbackInfo& info) {
  const Words argv = to_strings(info[0]);
  const bool is_left_out =
      calls_engine(argv) && (info[1].As<Napi::Boolean>() || !find_container_run(argv.front(), argv, {}));
  return Napi::Boolean::New(info.Env(), is_left_out);
}

}  // namespace

void export_commands(Napi::Object exports) {
  export_function(exports, "parseDuration", js_parse<parse_duration>);
  export_function(exports, "parseSize", js_parse<parse_size>);
  export_function(exports, "explainMissingCommand", js_explain_missing_command);
  export_function(exports, "leavesContainerOut", js_leaves_container_out);
}

}  // namespace contained::addon
