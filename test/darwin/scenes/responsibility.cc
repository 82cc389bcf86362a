// Whether a root is made responsible for itself. No program runs: the calls that would run one only note their use.
#include <spawn.h>
#include <unistd.h>

#include <cerrno>

#include "os/posix/os.h"
#include "scenes/scenes.h"

namespace {

pid_t responsible = 0;
bool is_disclaiming = false;
bool has_replaced_disclaimed = false;

pid_t responsible_for(pid_t /*pid*/) { return responsible; }

int set_disclaim(posix_spawnattr_t* /*attributes*/, int disclaim) {
  is_disclaiming = disclaim != 0;
  return 0;
}

}  // namespace

int posix_spawn(pid_t* /*pid*/, const char* /*path*/, const posix_spawn_file_actions_t* /*actions*/,
                const posix_spawnattr_t* attributes, char* const* /*argv*/, char* const* /*env*/) {
  short flags = 0;
  posix_spawnattr_getflags(attributes, &flags);
  has_replaced_disclaimed = is_disclaiming && flags == POSIX_SPAWN_SETEXEC;
  return ENOENT;
}

namespace contained {
namespace {

template <bool kIsWrapperResponsible>
Totals execute(const Plan& plan) {
  Proc& harness = boot_with_harness(plan);
  Proc& wrapper = start(harness, "/opt/spawn-contained");
  wrapper.argv = {"/opt/spawn-contained", "run", "--", "server"};
  xnu.private_functions = {{"responsibility_get_pid_responsible_for_pid", reinterpret_cast<void*>(responsible_for)},
                           {"responsibility_spawnattrs_setdisclaim", reinterpret_cast<void*>(set_disclaim)}};
  char* const nothing[] = {nullptr};
  responsible = (kIsWrapperResponsible ? wrapper : harness).id.pid;
  const int code = os::execute("/no/such/server", nothing, nothing);
  return {{{"isMissing", code == ENOENT}, {"isDisclaimed", has_replaced_disclaimed}}};
}

const Named under_harness("responsibleHarness", execute<false>);
const Named under_wrapper("responsibleWrapper", execute<true>);

}  // namespace
}  // namespace contained
