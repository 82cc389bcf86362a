#include "core/orphans.h"

#include "addon/addon.h"
#include "addon/reports.h"

namespace contained::addon {
namespace {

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

void export_orphans(Napi::Object exports) { export_function(exports, "endOrphans", js_end_orphans); }

}  // namespace contained::addon
