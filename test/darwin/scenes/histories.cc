// The seeded histories, under the tracker alone and under a whole keeper.
#include <csignal>

#include "scenes/scenes.h"

namespace contained {
namespace {

Totals trackers(const Plan& plan) {
  return over_seeds(plan.first_seed, plan.seeds, {"outsidersClaimed", "missedWhenPrompt"},
                    [&](unsigned seed, Totals& totals) {
                      xnu.boot(plan.switches, seed);
                      History<Xnu> history(xnu, false);
                      xnu.self = history.harness->id.pid;
                      history.run_tracker(totals);
                      totals["misnamed"] += static_cast<long>(xnu.misnamed.size());
                    });
}

std::vector<std::string> choose_flags(bool may_spare) {
  std::vector<std::string> flags;
  if (xnu.below(4) == 0) flags.emplace_back("--share-terminal");
  if (xnu.below(2) == 0) flags.emplace_back("--on-root-exit=keep");
  if (may_spare && xnu.below(5) == 0) flags.emplace_back("--daemons=spare");
  return flags;
}

void write_script(History<Xnu>& history, const KeeperStage& stage) {
  const std::set<std::string>& denied = xnu.switches.denied;
  const auto change = [&] { history.change(1 + (history.churn * xnu.below(8))); };
  // A keeper that may not signal its root stays with it, for as long as there is an owner to tell of its exit.
  const int ending = denied.count("signal") > 0 ? 0 : xnu.below(denied.empty() ? 3 : 2);
  xnu.script.insert(xnu.script.end(), xnu.below(150), change);
  xnu.script.emplace_back([&, ending] {
    if (ending == 0) stage.kill_harness();
    if (ending == 1) stage.tell({"close"});
    if (ending == 2) xnu.raise(EVFILT_SIGNAL, SIGTERM, 1);
  });
  xnu.script.insert(xnu.script.end(), 50, change);
}

void run_keeper_history(const Plan& plan, unsigned seed, Totals& totals) {
  xnu.boot(plan.switches, seed);
  History<Xnu> history(xnu, false);
  history.changes_left = 1500;
  // A sandbox denies from the start. A shortage would begin at any time.
  if (xnu.below(4) != 0) xnu.denied_from_call = 50 + xnu.below(2000);
  const bool prompt = plan.switches.denied.empty() && xnu.below(3) == 0;
  KeeperStage stage(*history.harness);
  stage.run(choose_flags(!prompt), [&](Proc& root) {
    history.take_for_root(root, true);
    history.churn = prompt ? 0 : xnu.below(3);
    write_script(history, stage);
    ++totals["started"];
  });

  std::set<ProcessId> reported;
  const Message& report = stage.said["closed"];
  for (size_t i = 4; i < report.size(); i += 2) reported.insert(process_field(report, i));
  const auto is_left = [&](const Proc& one) { return one.member && !one.exiting && reported.count(one.id) == 0; };
  totals["leftWhenPrompt"] += prompt ? xnu.count(is_left) : 0;
  totals["keepersLeft"] += stage.is_stuck;
  totals["unreported"] += report.empty();
  totals["signals"] += static_cast<long>(xnu.signals_sent.size());
  for (const auto& [target, signal] : xnu.signals_sent) totals["outsidersSignalled"] += history.must_be_spared(target);
}

Totals keepers(const Plan& plan) {
  return over_seeds(plan.first_seed, plan.seeds, {"outsidersSignalled", "leftWhenPrompt", "keepersLeft"},
                    [&](unsigned seed, Totals& totals) { run_keeper_history(plan, seed, totals); });
}

const Named names[] = {{"trackers", trackers}, {"keepers", keepers}};

}  // namespace
}  // namespace contained
