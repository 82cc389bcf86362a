// The addon's Linux and macOS surface, as src/ts/backend/keeper-addon.ts declares it.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/resource.h>

#include "addon/addon.h"
#include "addon/keepers.h"
#include "addon/reports.h"
#include "core/marker.h"
#include "os/posix/adopter.h"
#include "os/posix/orphans.h"
#include "os/posix/os.h"
#include "os/posix/replace.h"
#include "os/posix/tracked_tree.h"
#include "protocol/client.h"

namespace contained::addon {
namespace {

constexpr int kSocketSlot = -2;
constexpr int kPipeSlot = -3;

Keepers& keepers(const Napi::CallbackInfo& info) { return *info.Env().GetInstanceData<Keepers>(); }

Request read_request(Napi::Object object) {
  static const ProcessId self = own_process();
  Request request;
  request.owner = self;
  request.flags = to_strings(object.Get("flags"));
  request.file = to_string(object.Get("file"));
  request.argv = to_strings(object.Get("argv"));
  request.env = to_strings(object.Get("env"));
  request.cwd = object.Get("cwd").As<Napi::String>();
  request.uid = object.Get("uid").As<Napi::Number>();
  request.gid = object.Get("gid").As<Napi::Number>();
  const Containment containment = parse_containment(request.flags, request.env);
  request.marker = create_marker(self, containment.daemons, containment.label);
  return request;
}

using Pipes = std::vector<DescriptorPair>;

// Makes the pipes that `descriptors` asks for, and puts their far ends in it.
Pipes open_pipes(std::vector<int>& descriptors) {
  // Checked first, because the sockets take the free numbers.
  for (const int fd : descriptors) {
    if (fd >= 0) check("dup", fcntl(fd, F_GETFD));
  }
  Pipes pipes;
  for (int& fd : descriptors) {
    if (fd != kSocketSlot && fd != kPipeSlot) continue;
    const bool is_stdin = &fd == descriptors.data();
    const DescriptorPair& pipe = pipes.emplace_back(fd == kPipeSlot ? create_pipe(is_stdin) : create_socket_pair());
    set_blocking(pipe.ours.get(), false);
    fd = pipe.theirs.get();
  }
  return pipes;
}

Napi::Value hand_over(const Napi::CallbackInfo& info, StartedKeeper keeper, Pipes pipes) {
  // Nothing may fail before `keepers` owns it all. Any N-API call can, in a Worker that is being ended.
  fcntl(keeper.lifeline.get(), F_SETFL, O_NONBLOCK);
  std::vector<int> sockets{keeper.lifeline.release()};
  for (DescriptorPair& pipe : pipes) sockets.push_back(pipe.ours.release());
  keepers(info).add(keeper.pid, sockets, std::move(keeper.if_lost));

  auto result = Napi::Object::New(info.Env());
  result.Set("pid", keeper.pid);
  result.Set("root", from_process_id(info.Env(), keeper.root));
  result.Set("enforcement", keeper.setup.enforcement);
  result.Set("hasContainer", keeper.setup.has_container);
  result.Set("sockets", to_array(info.Env(), sockets));
  return result;
}

Napi::Value js_start_keeper(const Napi::CallbackInfo& info) {
  const Request request = read_request(info[1].As<Napi::Object>());
  std::vector<int> descriptors = to_integers(info[2]);
  Pipes pipes = during(Phase::kCommand, [&] { return open_pipes(descriptors); });
  StartedKeeper keeper = start_keeper(info[0].As<Napi::String>(), descriptors, request);
  return hand_over(info, std::move(keeper), std::move(pipes));
}

Napi::Value js_sweep_tree(const Napi::CallbackInfo& info) {
  const int pid = info[0].As<Napi::Number>();
  LostKeeper lost = keepers(info).if_lost(pid);
  keepers(info).reap(pid);
  // If memory runs out, the root's pid is reported in place of what may be left.
  ShutdownReport unknown;
  unknown.survivors = {{lost.tree.rules.root.pid, 0}};
  shut_down_in_background(info[1].As<Napi::Function>(), {unknown},
                          [lost = std::move(lost)] { return std::vector{sweep_for(lost)}; });
  return info.Env().Undefined();
}

template <auto Method>
Napi::Value js_with_keeper(const Napi::CallbackInfo& info) {
  (keepers(info).*Method)(info[0].As<Napi::Number>());
  return info.Env().Undefined();
}

Napi::Value js_tell_keeper(const Napi::CallbackInfo& info) {
  keepers(info).tell(info[0].As<Napi::Number>(), to_strings(info[1]));
  return info.Env().Undefined();
}

Napi::Value js_signal_root(const Napi::CallbackInfo& info) {
  return from_delivery(
      info.Env(), os::signal_child_of(info[0].As<Napi::Number>(), to_process_id(info[1]), info[2].As<Napi::Number>()));
}

Napi::Value js_probe_keeper(const Napi::CallbackInfo& info) {
  Request request;
  request.task = Request::Task::kProbe;
  request.owner = own_process();
  request.flags = to_strings(info[1]);
  request.marker = create_marker(request.owner, {}, "");
  const StartedKeeper keeper = start_keeper(info[0].As<Napi::String>(), no_stdio(), request);
  reap_keeper(keeper.pid);
  return Napi::String::New(info.Env(), keeper.setup.enforcement);
}

Napi::Value js_is_adopted(const Napi::CallbackInfo& info) {
  const auto process = read_process(info[0].As<Napi::Number>());
  // Finding our own adopter takes two forks, so it waits until the answer depends on it.
  const bool adopted =
      process && (is_adopted_anywhere(*process, std::nullopt) || is_adopted_anywhere(*process, find_adopter()));
  return Napi::Boolean::New(info.Env(), adopted);
}

Napi::Value js_find_members(const Napi::CallbackInfo& info) {
  const auto from_ids = [](Napi::Env env, const std::vector<ProcessId>& ids) {
    return to_array(env, ids, from_process_id);
  };
  return to_array(info.Env(), find_members(to_orphaned_trees(info[0])), from_ids);
}

Napi::Value js_find_stdin_holders(const Napi::CallbackInfo& info) {
  const auto from_pids = [](Napi::Env env, const std::vector<int>& pids) { return to_array(env, pids); };
  return to_array(info.Env(), find_stdin_holders(to_integers(info[0])), from_pids);
}

Napi::Value js_set_open_file_limit(const Napi::CallbackInfo& info) {
  rlimit limit{};
  check("getrlimit", getrlimit(RLIMIT_NOFILE, &limit));
  limit.rlim_cur = info[0].As<Napi::Number>().Int64Value();
  check("setrlimit", setrlimit(RLIMIT_NOFILE, &limit));
  return info.Env().Undefined();
}

Napi::Value js_replace_process(const Napi::CallbackInfo& info) {
  replace_process(to_strings(info[0]), to_strings(info[1]));
}

}  // namespace

void export_platform(Napi::Object exports) {
  exports.Env().SetInstanceData(new Keepers());
  export_function(exports, "startKeeper", js_start_keeper);
  export_function(exports, "sweepTree", js_sweep_tree);
  export_function(exports, "confirmKeeper", js_with_keeper<&Keepers::confirm>);
  export_function(exports, "tellKeeper", js_tell_keeper);
  export_function(exports, "signalRoot", js_signal_root);
  export_function(exports, "abandonKeeper", js_with_keeper<&Keepers::abandon>);
  export_function(exports, "reapKeeper", js_with_keeper<&Keepers::reap>);
  export_function(exports, "killKeeper", js_with_keeper<&Keepers::kill>);
  export_function(exports, "probeKeeper", js_probe_keeper);
  export_function(exports, "isAdopted", js_is_adopted);
  export_function(exports, "findMembers", js_find_members);
  export_function(exports, "findStdinHolders", js_find_stdin_holders);
  export_function(exports, "setOpenFileLimit", js_set_open_file_limit);
  export_function(exports, "replaceProcess", js_replace_process);
}

std::string error_name(int os_code) {
#define NAMED(code) {code, #code}
  static const std::pair<int, const char*> kNames[] = {
      NAMED(E2BIG),  NAMED(EACCES), NAMED(EAGAIN),  NAMED(EBADF),        NAMED(EBUSY),   NAMED(EFAULT),
      NAMED(EINTR),  NAMED(EINVAL), NAMED(EIO),     NAMED(EISDIR),       NAMED(ELOOP),   NAMED(EMFILE),
      NAMED(ENFILE), NAMED(ENODEV), NAMED(ENOBUFS), NAMED(ENAMETOOLONG), NAMED(ENOENT),  NAMED(ENOEXEC),
      NAMED(ENOMEM), NAMED(ENOSPC), NAMED(ENOSYS),  NAMED(ENOTDIR),      NAMED(ENOTSUP), NAMED(EPERM),
      NAMED(EPIPE),  NAMED(EROFS),  NAMED(ESRCH),   NAMED(ETIMEDOUT),    NAMED(ETXTBSY), NAMED(ESTALE)};
#undef NAMED
  for (const auto& [code, name] : kNames) {
    if (code == os_code) return name;
  }
  return "Unknown system error -" + std::to_string(os_code);
}

void keep_addon_loaded() {
  Dl_info self{};
  if (dladdr(reinterpret_cast<void*>(&keep_addon_loaded), &self) != 0)
    dlopen(self.dli_fname, RTLD_LAZY | RTLD_NODELETE);
}

}  // namespace contained::addon
