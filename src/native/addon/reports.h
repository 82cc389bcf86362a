// Shutdowns that run off the JavaScript thread, and what they take and report.
#pragma once

#include <functional>
#include <vector>

#include "addon/addon.h"
#include "core/orphans.h"

namespace contained::addon {

// As OrphanedTree in src/ts/native.ts.
std::vector<OrphanedTree> to_orphaned_trees(Napi::Value array);

Napi::Object from_report(Napi::Env env, const ShutdownReport& report);

// Runs `work` on another thread, and calls `done` with its reports, or with `if_failed` if it throws.
using Reports = std::vector<ShutdownReport>;
void shut_down_in_background(const Napi::Function& done, Reports if_failed, std::function<Reports()> work);

}  // namespace contained::addon
