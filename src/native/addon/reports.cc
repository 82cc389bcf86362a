#include "addon/reports.h"

#include "addon/addon.h"
#include "core/attempt.h"
#include "core/connections.h"
#include "core/containment.h"
#include "core/number.h"
#include "core/orphans.h"

namespace contained::addon {
namespace {

std::vector<ProcessId> to_process_ids(Napi::Value array) {
  const auto values = array.As<Napi::Array>();
  std::vector<ProcessId> ids(values.Length());
  for (uint32_t i = 0; i < ids.size(); ++i) ids[i] = to_process_id(values.Get(i));
  return ids;
}

OrphanedTree to_orphaned_tree(Napi::Object given) {
  OrphanedTree tree;
  tree.members = to_process_ids(given.Get("members"));
  tree.others = to_process_ids(given.Get("others"));
  tree.policy = parse_containment(to_strings(given.Get("flags"))).daemons;
  if (const Napi::Value server = given.Get("server"); server.IsObject()) tree.server = to_process_id(server);
  if (!given.Get("marker").IsObject()) return tree;
  const auto marker = given.Get("marker").As<Napi::Object>();
  tree.marker = marker.Get("pair").As<Napi::String>();
  tree.owner = to_process_id(marker.Get("owner"));
  tree.resource_group = parse_number<uint64_t>(marker.Get("resourceGroup").ToString().Utf8Value()).value_or(0);
  return tree;
}

Napi::Object from_ended(Napi::Env env, const EndedProcess& process) {
  auto object = Napi::Object::New(env);
  object.Set("pid", process.pid);
  object.Set("command", process.command);
  return object;
}

Napi::Object from_spared(Napi::Env env, const Spared& spared) {
  Napi::Object object = from_process_id(env, spared.process.id);
  object.Set("reason", name_of(spared.reason));
  object.Set("starter", spared.starter);
  return object;
}

// Deletes itself once it has called back.
class ShutdownWorker : public Napi::AsyncWorker {
 public:
  ShutdownWorker(const Napi::Function& done, Reports if_failed, std::function<Reports()> work)
      : AsyncWorker(done, "spawn-contained shutdown"), reports_(std::move(if_failed)), work_(std::move(work)) {}

 protected:
  void Execute() override {
    attempt([&] { reports_ = work_(); });
    // It may own descriptors, which must be closed by the time that JavaScript hears of the end.
    work_ = nullptr;
  }

  std::vector<napi_value> GetResult(Napi::Env env) override { return {to_array(env, reports_, from_report)}; }

 private:
  Reports reports_;
  std::function<Reports()> work_;
};

Napi::Value js_find_spared(const Napi::CallbackInfo& info) {
  const auto from_tree = [](Napi::Env env, const OrphanedTree& tree) {
    return to_array(env, find_spared(tree), from_spared);
  };
  return to_array(info.Env(), to_orphaned_trees(info[0]), from_tree);
}

Napi::Value js_find_listeners(const Napi::CallbackInfo& info) {
  Connections connections({}, {});
  std::vector<int> listeners;
  for (const int pid : to_integers(info[0])) {
    if (connections.listens(pid)) listeners.push_back(pid);
  }
  return to_array(info.Env(), listeners);
}

Napi::Value js_end_orphans(const Napi::CallbackInfo& info) {
  std::vector<OrphanedTree> trees = to_orphaned_trees(info[0]);
  const std::optional<int> term_grace_ms = to_optional_int(info[1]);
  Reports untouched(trees.size());
  for (size_t i = 0; i < trees.size(); ++i) untouched[i].survivors = trees[i].members;
  shut_down_in_background(info[2].As<Napi::Function>(), std::move(untouched),
                          [trees = std::move(trees), term_grace_ms] { return end_orphans(trees, term_grace_ms); });
  return info.Env().Undefined();
}

}  // namespace

std::vector<OrphanedTree> to_orphaned_trees(Napi::Value array) {
  const auto values = array.As<Napi::Array>();
  std::vector<OrphanedTree> trees(values.Length());
  for (uint32_t i = 0; i < trees.size(); ++i) trees[i] = to_orphaned_tree(values.Get(i).As<Napi::Object>());
  return trees;
}

Napi::Object from_report(Napi::Env env, const ShutdownReport& report) {
  auto object = Napi::Object::New(env);
  object.Set("endedBy", report.ended_by);
  object.Set("terminated", static_cast<double>(report.ended.count()));
  object.Set("durationMs", static_cast<double>(report.duration_ms));
  object.Set("ended", to_array(env, report.ended.described(), from_ended));
  object.Set("spared", to_array(env, report.spared, from_spared));
  object.Set("survivors", to_array(env, report.survivors, from_process_id));
  object.Set("doubtful", to_array(env, report.doubtful, from_process_id));
  return object;
}

void shut_down_in_background(const Napi::Function& done, Reports if_failed, std::function<Reports()> work) {
  (new ShutdownWorker(done, std::move(if_failed), std::move(work)))->Queue();
}

void export_orphans(Napi::Object exports) {
  export_function(exports, "findSpared", js_find_spared);
  export_function(exports, "findListeners", js_find_listeners);
  export_function(exports, "endOrphans", js_end_orphans);
}

}  // namespace contained::addon
