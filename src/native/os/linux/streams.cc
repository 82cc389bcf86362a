// What other processes have open. Nothing here asks a file system, which could hang on a dead network mount.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <functional>

#include "core/fields.h"
#include "core/number.h"
#include "os/linux/procfs.h"
#include "os/linux/syscalls.h"
#include "os/posix/os.h"

namespace contained::os {
namespace {

// The parts of struct statx that we need. The oldest C libraries that we build with lack it.
struct CachedStatus {
  std::array<uint32_t, 7> before_mode;
  uint16_t mode;
  uint64_t inode;
  std::array<uint64_t, 27> rest;
};
static_assert(sizeof(CachedStatus) == 256);
constexpr int kStatxDontSync = 0x4000;
constexpr unsigned kStatxTypeAndInode = 0x101;

std::string folder_of(int pid) { return "/proc/" + std::to_string(pid) + "/fd/"; }

// The inode in a link such as "pipe:[123]".
std::optional<uint64_t> inode_in(std::string_view link, std::string_view prefix) {
  if (!starts_with(link, prefix) || link.back() != ']') return std::nullopt;
  return parse_number<uint64_t>(link.substr(prefix.size(), link.size() - prefix.size() - 1));
}

}  // namespace

Stream read_stream(int pid, int fd) {
  const std::string path = folder_of(pid) + std::to_string(fd);
  const std::string target = read_link(path);
  if (const auto pipe = inode_in(target, "pipe:[")) return {Stream::Kind::kPipe, *pipe, *pipe};
  if (const auto socket = inode_in(target, "socket:[")) return {Stream::Kind::kSocket, *socket};
  if (!starts_with(target, "/")) return {};
  CachedStatus status{};
  syscall(kStatx, AT_FDCWD, path.c_str(), kStatxDontSync, kStatxTypeAndInode, &status);
  // Inverted, to keep clear of the inodes of pipes and sockets.
  if (S_ISFIFO(status.mode)) return {Stream::Kind::kFifo, ~status.inode, ~status.inode};
  return {Stream::Kind::kFile, std::hash<std::string>()(target), 0, S_ISREG(status.mode), target == "/dev/null"};
}

std::vector<OpenStream> read_streams(int pid) {
  const std::string folder = folder_of(pid);
  std::vector<OpenStream> streams;
  for (const int fd : list_proc_directory(AT_FDCWD, folder)) {
    const Stream stream = read_stream(pid, fd);
    // The link's own mode is that of the descriptor.
    struct stat link{};
    if (stream.is_channel() || stream.is_regular) lstat((folder + std::to_string(fd)).c_str(), &link);
    streams.push_back({fd, stream, (link.st_mode & S_IRUSR) != 0, (link.st_mode & S_IWUSR) != 0});
  }
  return streams;
}

}  // namespace contained::os
