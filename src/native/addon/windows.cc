// The functions that src/ts/backend/job-addon.ts declares.
#include <tuple>

#include "addon/addon.h"
#include "addon/reports.h"
#include "addon/windows_tree.h"
#include "os/windows/command_line.h"
#include "os/windows/descriptors.h"
#include "os/windows/pipe.h"

namespace contained::addon {
namespace {

AddonTree& held(const Napi::CallbackInfo& info) { return *info[0].As<Napi::External<AddonTree>>().Data(); }

SpawnRequest to_request(Napi::Object options) {
  SpawnRequest request;
  request.file = to_string(options.Get("file"));
  request.argv = to_strings(options.Get("argv"));
  request.cwd = options.Get("cwd").As<Napi::String>();
  request.env = to_strings(options.Get("env"));
  request.hide = options.Get("hide").As<Napi::Boolean>();
  request.verbatim = options.Get("verbatim").As<Napi::Boolean>();
  request.is_tied = options.Get("isTied").As<Napi::Boolean>();
  return request;
}

struct Slot {
  HANDLE theirs = nullptr;
  Handle owned;  // `theirs`, where it was made for the root
  int our_fd = -1;
};

Slot open_slot(Napi::Value kind, size_t index, AddonTree& tree) {
  Slot slot;
  if (kind.IsNumber()) {
    const int fd = kind.As<Napi::Number>();
    slot.theirs = host_handle(fd);
    // A program without a console has no stdio to share, and that is no error.
    if (slot.theirs == nullptr && fd > 2) throw SystemError("uv_get_osfhandle", ERROR_INVALID_HANDLE);
  } else if (const std::string name = kind.As<Napi::String>(); name != "ignore") {
    Pipe pipe = create_pipe(name == "overlapped");
    slot.our_fd = tree.lend(index, std::move(pipe.ours));
    slot.owned = std::move(pipe.theirs);
  }
  if (slot.theirs == nullptr && !slot.owned && index < 3) slot.owned = open_null_device();
  if (slot.owned) slot.theirs = slot.owned.get();
  return slot;
}

Napi::Value js_start_tree(const Napi::CallbackInfo& info) {
  const Napi::Env env = info.Env();
  const auto options = info[0].As<Napi::Object>();
  SpawnRequest request = to_request(options);

  auto tree = std::make_unique<AddonTree>(info[1].As<Napi::Function>());
  const auto stdio = options.Get("stdio").As<Napi::Array>();
  auto fds = Napi::Array::New(env);
  std::vector<Slot> slots;
  for (uint32_t i = 0; i < stdio.Length(); ++i) {
    const Slot& slot = slots.emplace_back(open_slot(stdio.Get(i), i, *tree));
    if (stdio.Get(i).IsNumber()) request.shares_descriptors = true;
    request.descriptors.push_back(slot.theirs);
    fds.Set(i, slot.our_fd);
  }
  try {
    tree->start(std::move(request), to_strings(options.Get("flags")), to_string(options.Get("keeper")));
  } catch (const RefusedCommand& refusal) {
    Napi::Error error = Napi::Error::New(env, refusal.what());
    error.Set("code", refusal.code());
    error.Set("phase", static_cast<double>(Phase::kRefused));
    throw error;
  }

  auto started = Napi::Object::New(env);
  started.Set("pid", static_cast<double>(GetProcessId(tree->job_tree().root())));
  started.Set("fds", fds);
  // The finalizer only frees memory: `wake` keeps this value alive until the tree has been released.
  const auto handle = Napi::External<AddonTree>::New(env, tree.get(), [](Napi::Env, AddonTree* gone) { delete gone; });
  std::ignore = tree.release();
  started.Set("handle", handle);
  return started;
}

Napi::Value js_read_tree(const Napi::CallbackInfo& info) {
  const Napi::Env env = info.Env();
  const AddonTree::State tree = held(info).state();
  auto state = Napi::Object::New(env);
  if (!tree.limit_hit.empty()) state.Set("limitHit", std::string(tree.limit_hit));
  if (tree.root_exit_code) {
    auto root = Napi::Object::New(env);
    root.Set("exitCode", static_cast<double>(*tree.root_exit_code));
    root.Set("killed", tree.root_was_killed);
    state.Set("root", root);
  }
  if (tree.report) state.Set("report", from_report(env, *tree.report));
  if (!tree.cleanup_error.empty()) state.Set("cleanupError", tree.cleanup_error);
  return state;
}

Napi::Value js_signal_root(const Napi::CallbackInfo& info) {
  HANDLE root = held(info).job_tree().root();
  const bool terminate = info[1].As<Napi::Boolean>();
  // Our handle has every right, so termination fails only for a root that is already exiting.
  return Napi::Boolean::New(info.Env(), !is_signalled(root) && (!terminate || TerminateProcess(root, kExitTerminated)));
}

Napi::Value js_list_members(const Napi::CallbackInfo& info) {
  return to_array(info.Env(), ids_of(held(info).job_tree().job().members()), from_process_id);
}

Napi::Value js_reference_tree(const Napi::CallbackInfo& info) {
  held(info).set_referenced(info[1].As<Napi::Boolean>());
  return info.Env().Undefined();
}

Napi::Value js_close_tree(const Napi::CallbackInfo& info) {
  held(info).change_graces(to_optional_int(info[2]), to_optional_int(info[3]));
  const bool at_once = info[1].As<Napi::Boolean>();
  held(info).close([at_once](JobTree& tree) { at_once ? tree.kill() : tree.close(); });
  return info.Env().Undefined();
}

Napi::Value js_note_wrapper_killed(const Napi::CallbackInfo& info) {
  held(info).close(&JobTree::on_wrapper_killed);
  return info.Env().Undefined();
}

Napi::Value js_drop_pipe(const Napi::CallbackInfo& info) {
  held(info).drop_pipe(info[1].As<Napi::Number>().Uint32Value());
  return info.Env().Undefined();
}

template <void (AddonTree::*method)()>
Napi::Value js_call(const Napi::CallbackInfo& info) {
  (held(info).*method)();
  return info.Env().Undefined();
}

}  // namespace

void export_platform(Napi::Object exports) {
  export_function(exports, "startTree", [](const Napi::CallbackInfo& info) {
    return during(Phase::kCommand, [&] { return js_start_tree(info); });
  });
  export_function(exports, "confirmTree", js_call<&AddonTree::confirm>);
  export_function(exports, "dropPipe", js_drop_pipe);
  export_function(exports, "noteOutput", js_call<&AddonTree::note_output>);
  export_function(exports, "readTree", js_read_tree);
  export_function(exports, "closeTree", js_close_tree);
  export_function(exports, "signalRoot", js_signal_root);
  export_function(exports, "listMembers", js_list_members);
  export_function(exports, "referenceTree", js_reference_tree);
  export_function(exports, "noteWrapperKilled", js_note_wrapper_killed);
  export_function(exports, "releaseTree", js_call<&AddonTree::release>);
}

}  // namespace contained::addon
