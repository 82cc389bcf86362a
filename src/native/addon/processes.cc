#include <array>

#include "addon/addon.h"
#include "core/marker.h"
#include "core/peer.h"
#include "core/programs.h"
#include "core/roles.h"

namespace contained::addon {
namespace {

std::vector<Process> read_each(const std::vector<int>& pids) {
  std::vector<Process> processes;
  for (const int pid : pids) {
    if (auto process = read_process(pid)) processes.push_back(std::move(*process));
  }
  return processes;
}

Napi::Object from_process(Napi::Env env, const Process& process) {
  Napi::Object record = from_process_id(env, process.id);
  record.Set("ppid", process.ppid);
  record.Set("sid", process.sid);
  record.Set("name", process.name);
  const std::vector<std::string> argv = read_arguments(process.id.pid);
  record.Set("argv", to_array(env, argv));
  static const std::array kRoleNames{"none", "keeper", "watcher", "wrapper", "relay"};
  record.Set("role", kRoleNames.at(static_cast<size_t>(role_of(argv))));
  record.Set("isInit", is_init(process));
  record.Set("zombie", process.zombie);
  record.Set("rssBytes", static_cast<double>(process.rss_bytes));
  record.Set("cpuMs", process.cpu_ms);
  record.Set("startedAtMs", wall_clock_start_ms(process));
  return record;
}

Napi::Value js_list_processes(const Napi::CallbackInfo& info) {
  return to_array(info.Env(), info[0].IsArray() ? read_each(to_integers(info[0])) : list_processes(), from_process);
}

Napi::Value js_read_environment(const Napi::CallbackInfo& info) {
  return to_array(info.Env(), read_environment(info[0].As<Napi::Number>()));
}

const char* name_of(PeerState state) {
  if (state == PeerState::kNotPiped) return "not-piped";
  if (state == PeerState::kConnected) return "connected";
  return state == PeerState::kGone ? "gone" : "unknown";
}

Napi::Object from_peer(Napi::Env env, Peer peer) {
  auto answer = Napi::Object::New(env);
  answer.Set("state", name_of(peer.state));
  answer.Set("channel", std::to_string(peer.channel));
  return answer;
}

Napi::Value js_read_peers(const Napi::CallbackInfo& info) {
  std::vector<Port> ports;
  for (const int pid : to_integers(info[0])) ports.insert(ports.end(), {{pid, 0}, {pid, 1}});
  return to_array(info.Env(), read_peers(ports), from_peer);
}

Napi::Value js_own_machine(const Napi::CallbackInfo& info) {
  return Napi::String::New(info.Env(), std::to_string(own_machine()));
}

Napi::Value js_error_name(const Napi::CallbackInfo& info) {
  return Napi::String::New(info.Env(), error_name(info[0].As<Napi::Number>()));
}

Napi::Value js_signal_process(const Napi::CallbackInfo& info) {
  return from_delivery(info.Env(), signal_process(to_process_id(info[0]), info[1].As<Napi::Number>()));
}

Napi::Value js_create_marker(const Napi::CallbackInfo& info) {
  static const ProcessId self = own_process();
  DaemonPolicy policy;
  policy.mode = info[0].As<Napi::Boolean>() ? Daemons::kSpare : Daemons::kKill;
  return Napi::String::New(info.Env(), create_marker(self, policy, info[1].As<Napi::String>()));
}

}  // namespace

void export_processes(Napi::Object exports) {
  export_function(exports, "listProcesses", js_list_processes);
  export_function(exports, "readEnvironment", js_read_environment);
  export_function(exports, "readPeers", js_read_peers);
  export_function(exports, "ownMachine", js_own_machine);
  export_function(exports, "errorName", js_error_name);
  export_function(exports, "signalProcess", js_signal_process);
  export_function(exports, "createMarker", js_create_marker);
}

}  // namespace contained::addon
