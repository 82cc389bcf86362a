#include "addon/windows_tree.h"

#include <utility>

namespace contained::addon {

AddonTree::AddonTree(Napi::Function wake) : env_(wake.Env()) {
  const auto name = Napi::String::New(env_, "spawn-contained tree");
  const napi_status status =
      napi_create_threadsafe_function(env_, wake, nullptr, name, 0, 1, nullptr, nullptr, nullptr, nullptr, &wake_);
  if (status != napi_ok) throw Napi::Error::New(env_);
  // Hooks run last in, first out. So ours stops the wait before the function's own makes a call to it fatal.
  napi_add_env_cleanup_hook(env_, on_environment_end, this);
}

void AddonTree::on_environment_end(void* self) { static_cast<AddonTree*>(self)->release(); }

void CALLBACK AddonTree::on_wait_over(PTP_CALLBACK_INSTANCE /*instance*/, void* self, PTP_WAIT /*wait*/,
                                      TP_WAIT_RESULT /*result*/) {
  static_cast<AddonTree*>(self)->step();
}

int AddonTree::lend(size_t slot, Handle pipe) {
  // Not the later slots: the host writes to those too, and only the close of an end's last handle cancels a write.
  if (slot == 1 || slot == 2) outputs_[slot] = copy_of(pipe.get());
  return pipes_.emplace_back(std::move(pipe)).fd();
}

void AddonTree::confirm() {
  for (LentDescriptor& pipe : pipes_) pipe.confirm();
  // Only now, so that a keeper's start does not compete with the rest of the spawn.
  const std::lock_guard<std::mutex> lock(mutex_);
  if (tree_) tree_->share_with_keeper();
}

void AddonTree::drop_pipe(size_t slot) {
  const std::lock_guard<std::mutex> lock(news_mutex_);
  outputs_.erase(slot);
}

void AddonTree::start(SpawnRequest request, const std::vector<std::string>& flags, const std::string& keeper) {
  wait_ = CreateThreadpoolWait(on_wait_over, this, nullptr);
  if (wait_ == nullptr) throw_last_error("CreateThreadpoolWait");
  const Containment containment = parse_containment(flags);
  if (outputs_.count(1) == 0 && !containment.keep_after_root) shared_output_.emplace(request.descriptors[1]);
  // Few servers care for their folder, and cmd.exe warns on their stderr by itself.
  if (containment.is_server) request.warn = [](const std::string& /*warning*/) {};
  Ownership ownership{std::make_shared<KeeperHold>(keeper), [this] { return is_output_waiting(); }, {}};
  tree_ = start_tree(std::move(request), flags, nullptr, std::move(ownership));
  wait_for({tree_->root(), INFINITE});
}

void AddonTree::close(const std::function<void(JobTree&)>& how) {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (is_over_ || !tree_) return;
  how(*tree_);
  wait_for({tree_->root(), 0});
}

void AddonTree::change_graces(std::optional<int> stdin_ms, std::optional<int> term_ms) {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (tree_) tree_->change_graces(stdin_ms, term_ms);
}

AddonTree::State AddonTree::state() {
  const std::lock_guard<std::mutex> lock(news_mutex_);
  return state_;
}

const JobTree& AddonTree::job_tree() const {
  if (!tree_) throw std::logic_error("The tree has been released");
  return *tree_;
}

void AddonTree::set_referenced(bool referenced) {
  if (wake_ != nullptr) (referenced ? napi_ref_threadsafe_function : napi_unref_threadsafe_function)(env_, wake_);
}

void AddonTree::release() {
  if (wake_ == nullptr) return;
  {
    const std::lock_guard<std::mutex> lock(mutex_);
    is_over_ = true;
  }
  if (wait_ != nullptr) {
    SetThreadpoolWait(wait_, nullptr, nullptr);
    WaitForThreadpoolWaitCallbacks(wait_, TRUE);
    CloseThreadpoolWait(wait_);
  }
  tree_.reset();
  shared_output_.reset();
  outputs_.clear();
  pipes_.clear();
  napi_remove_env_cleanup_hook(env_, on_environment_end, this);
  napi_release_threadsafe_function(std::exchange(wake_, nullptr), napi_tsfn_release);
}

void AddonTree::step() {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (is_over_ || !tree_) return;
  SetThreadpoolWait(wait_, nullptr, nullptr);  // the step may close the handle that another has set it to
  if (has_new_output_.exchange(false)) tree_->note_output();
  const std::optional<Wait> wait = tree_->step();
  is_over_ = !wait;
  if (wait) wait_for(*wait);
  const std::lock_guard<std::mutex> news_lock(news_mutex_);
  if (wait && tree_->root_exit_code() == state_.root_exit_code) return;
  state_ = {tree_->root_exit_code(), tree_->root_was_killed(), tree_->limit_hit(),
            wait ? std::nullopt : std::optional(tree_->report()), wait ? "" : tree_->cleanup_error()};
  napi_call_threadsafe_function(wake_, nullptr, napi_tsfn_nonblocking);
}

void AddonTree::wait_for(Wait wait) {
  // In units of 100 ns, and negative for a time from now.
  const auto due = static_cast<uint64_t>(int64_t{wait.timeout_ms} * -10'000);
  FILETIME timeout{static_cast<DWORD>(due), static_cast<DWORD>(due >> 32)};
  SetThreadpoolWait(wait_, wait.handle, wait.timeout_ms == INFINITE ? nullptr : &timeout);
}

// Our ends are overlapped, so a peek at one never waits.
bool AddonTree::is_output_waiting() {
  const std::lock_guard<std::mutex> lock(news_mutex_);
  for (const auto& [slot, pipe] : outputs_) {
    DWORD unread = 0;
    if (PeekNamedPipe(pipe.get(), nullptr, 0, nullptr, &unread, nullptr) && unread > 0) return true;
  }
  return shared_output_ && shared_output_->is_held_up();
}

}  // namespace contained::addon
