#include "container/cleanup.h"

#include <algorithm>
#include <cstdio>
#include <stdexcept>

#include "core/attempt.h"
#include "core/fields.h"

namespace contained {
namespace {

constexpr int kAnswerMs = 10'000;
// How many times longer a slow engine gets, once nobody is waiting for it.
constexpr int kFollowUpPatience = 6;
// For each container that one command names.
constexpr int64_t kEachMs = 1000;
constexpr int kRetryMs = 200;
constexpr size_t kShortIdLength = 12;

// The engines' warnings come in the same stream.
Words ids_in(const std::string& output) {
  Words ids;
  for (const std::string& line : split_fields(output, '\n')) {
    const std::string id = line.substr(0, line.find_last_not_of('\r') + 1);
    if (id.size() >= kShortIdLength && id.find_first_not_of("0123456789abcdef") == std::string::npos) ids.push_back(id);
  }
  return ids;
}

}  // namespace

// Throws for an engine that hangs. What it refuses may only have been done already, so that is just noted.
SubprocessResult Cleanup::ask(Words words, const Words& ids, int64_t extra_ms) {
  const std::string name = std::string(run_.engine->name) + ' ' + words.front();
  words.insert(words.begin(), run_.client.begin(), run_.client.end());
  words.insert(words.end(), ids.begin(), ids.end());
  const int64_t now = now_ms();
  const int64_t due_at = std::min(deadline_, now + (int64_t{patience_} * kAnswerMs) + extra_ms);
  SubprocessResult result = runner_(words, time_until(due_at, now));
  has_timed_out_ = !result.exit_code;
  if (!result.exit_code) throw std::runtime_error(name + " did not answer in time");
  if (*result.exit_code != 0) complaint_ = name + " failed: " + result.last_words();
  return result;
}

Words Cleanup::list(const Words& words) {
  const SubprocessResult result = ask(words, {"--quiet", "--filter=label=" + run_.label});
  if (result.exit_code != 0) throw std::runtime_error(complaint_);
  return ids_in(result.output);
}

// Whether a container only inherited our label from its image, which `commit` made from our container. `images` are
// those with our label. If the engine would not list them, any container of another image than ours counts as a copy.
bool Cleanup::is_copy(const std::string& id, const std::optional<Words>& images) {
  if (images && images->empty()) return false;
  // We inspect, since Podman's `ancestor` filter misses an image that is named by its id. The engine may have added a
  // registry and a tag to the image's name, so we look for that name between a / and a colon.
  const SubprocessResult answer = ask({"container", "inspect", "--format={{.Image}} name=/{{.Config.Image}}:"}, {id});
  const auto names = [&](const std::string& image) { return answer.output.find(image) != std::string::npos; };
  if (images) return answer.exit_code != 0 || std::any_of(images->begin(), images->end(), names);
  return answer.exit_code == 0 && names("name=") && !names('/' + run_.image + ':');
}

const Words& Cleanup::find() {
  Words ids = list(run_.removes ? Words{"ps", "--all"} : Words{"ps"});
  std::optional<Words> images;
  if (ids_.empty() && !ids.empty()) attempt([&] { images = list({"images", "--all"}); });
  const auto is_foreign = [&](const std::string& id) {
    return ids_.empty() ? is_copy(id, images) : std::find(ids_.begin(), ids_.end(), id) == ids_.end();
  };
  ids.erase(std::remove_if(ids.begin(), ids.end(), is_foreign), ids.end());
  left_ = std::move(ids);
  return left_;
}

void Cleanup::stop(const Words& ids, int term_grace_ms) {
  const auto count = static_cast<int64_t>(ids.size());
  // Podman stops only a few at a time.
  ask({"stop", "-t", std::to_string((int64_t{term_grace_ms} + 999) / 1000)}, ids, count * (term_grace_ms + kEachMs));
  // As --rm would, with the volumes that have no name.
  if (run_.removes) ask({"rm", "--force", "--volumes"}, ids, count * kEachMs);
}

std::string Cleanup::end(Graces graces) {
  const int64_t containers_ms = static_cast<int64_t>(ids_.size()) * (graces.term_ms + (2 * kEachMs));
  deadline_ = now_ms() + graces.stdin_ms + graces.term_ms + containers_ms + (int64_t{patience_} * kCleanupDeadlineMs);
  try {
    if (find().empty()) return {};
    if (graces.stdin_ms > 0) {
      Words wait = run_.client;
      wait.insert(wait.end(), {"wait", left_.front()});
      runner_(wait, graces.stdin_ms);
    }
    stop(left_, graces.term_ms);
    // The engine may be removing it by itself.
    for (const int64_t give_up_at = now_ms() + kKillDeadlineMs; !find().empty(); stop(left_, 0)) {
      if (now_ms() > give_up_at) {
        throw std::runtime_error("container " + left_.front() + " is still there. " + complaint_);
      }
      sleep_ms(kRetryMs);
    }
    is_settled_ = run_.removes;
    return {};
  } catch (const std::exception& failure) {
    is_settled_ = true;
    return printable(failure.what());
  }
}

void Cleanup::follow_up(int term_grace_ms, bool client_was_cut_off) {
  patience_ = kFollowUpPatience;
  if (has_timed_out_) end({0, term_grace_ms});
  for (const int pause_ms : {2000, 8000}) {
    if (is_settled_ || !client_was_cut_off) return;
    sleep_ms(pause_ms);
    end({0, term_grace_ms});
  }
}

bool Cleanup::was_out_of_memory() {
  deadline_ = now_ms() + kAnswerMs;
  // The client rounds this time down to a whole second, so "0s" would leave out the newest events. This waits for the
  // next second to start.
  const Words events{"events", "--since=1", "--until=-1s", "--filter=event=oom", "--format={{.Actor.ID}}"};
  bool was = false;
  attempt([&] { was = !ids_in(ask(events, {"--filter=label=" + run_.label}).output).empty(); });
  return was;
}

int end_containers(const Words& arguments, const SubprocessRunner& runner) {
  constexpr int kFirstId = 3;
  ContainerRun run;
  run.engine = arguments.size() > kFirstId ? find_engine(arguments[0]) : nullptr;
  const auto term_grace_ms = run.engine != nullptr ? parse_number<int>(arguments[1]) : std::nullopt;
  if (!term_grace_ms) throw std::invalid_argument("usage: end-containers ENGINE TERM_GRACE_MS rm|keep ID...");
  run.client = {arguments[0]};
  run.label = kTreeLabel;
  run.removes = arguments[2] == "rm";
  Cleanup cleanup(run, runner, {arguments.begin() + kFirstId, arguments.end()});
  const std::string failure = cleanup.end({0, *term_grace_ms});
  for (const std::string& id : cleanup.left()) std::puts(id.c_str());
  std::fputs(failure.c_str(), stderr);
  return failure.empty() ? 0 : 1;
}

}  // namespace contained
