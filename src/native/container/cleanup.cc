#include "container/cleanup.h"

#include <algorithm>
#include <stdexcept>
#include <thread>

#include "core/attempt.h"
#include "core/fields.h"

namespace contained {
namespace {

constexpr int kAnswerMs = 10'000;
constexpr int kRetryMs = 200;
constexpr size_t kShortIdLength = 12;

void pause(int ms) { std::this_thread::sleep_for(std::chrono::milliseconds(ms)); }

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
SubprocessResult Cleanup::ask(Words words, const Words& ids, int grace_ms) {
  const std::string name = (run_.is_docker ? "docker " : "podman ") + words.front();
  words.insert(words.begin(), run_.engine.begin(), run_.engine.end());
  words.insert(words.end(), ids.begin(), ids.end());
  const int64_t now = now_ms();
  SubprocessResult result = runner_(words, time_until(std::min(deadline_, now + kAnswerMs + grace_ms), now));
  if (!result.exit_code) throw std::runtime_error(name + " did not answer in time");
  if (*result.exit_code != 0) complaint_ = name + " failed: " + result.last_words();
  return result;
}

Words Cleanup::list(const Words& words) {
  const SubprocessResult result = ask(words, {"--quiet", "--filter=label=" + run_.label});
  if (result.exit_code != 0) throw std::runtime_error(complaint_);
  return ids_in(result.output);
}

Words Cleanup::find() {
  Words ids = list(run_.removes ? Words{"ps", "--all"} : Words{"ps"});
  if (ids.empty()) return ids;
  // `commit` copies a container's labels to an image, and so to other people's containers.
  const Words images = list({"images", "--all"});
  const auto is_copy = [&](const std::string& id) {
    // Podman's `ancestor` filter misses an image that is named by its id.
    const SubprocessResult made_of = ask({"container", "inspect", "--format={{.Image}}"}, {id});
    const auto is_it = [&](const std::string& image) { return made_of.output.find(image) != std::string::npos; };
    return made_of.exit_code != 0 || std::any_of(images.begin(), images.end(), is_it);
  };
  if (!images.empty()) ids.erase(std::remove_if(ids.begin(), ids.end(), is_copy), ids.end());
  return ids;
}

void Cleanup::stop(const Words& ids, int term_grace_ms) {
  ask({"stop", "-t", std::to_string((int64_t{term_grace_ms} + 999) / 1000)}, ids, term_grace_ms);
  // As --rm would, with the volumes that have no name.
  if (run_.removes) ask({"rm", "--force", "--volumes"}, ids);
}

std::string Cleanup::end(Graces graces) {
  deadline_ = now_ms() + graces.stdin_ms + graces.term_ms + kCleanupDeadlineMs;
  try {
    Words ids = find();
    if (ids.empty()) return {};
    if (graces.stdin_ms > 0) {
      Words wait = run_.engine;
      wait.insert(wait.end(), {"wait", ids.front()});
      runner_(wait, graces.stdin_ms);
    }
    stop(ids, graces.term_ms);
    // The engine may be removing it by itself.
    for (const int64_t give_up_at = now_ms() + kKillDeadlineMs; !(ids = find()).empty(); stop(ids, 0)) {
      if (now_ms() > give_up_at)
        throw std::runtime_error("container " + ids.front() + " is still there. " + complaint_);
      pause(kRetryMs);
    }
    is_settled_ = run_.removes;
    return {};
  } catch (const std::exception& failure) {
    is_settled_ = true;
    return printable(failure.what());
  }
}

void Cleanup::look_again(int term_grace_ms) {
  for (const int pause_ms : {2000, 8000}) {
    if (is_settled_) return;
    pause(pause_ms);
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

}  // namespace contained
