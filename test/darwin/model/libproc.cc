// libproc, whose wrappers report a failure as 0, with errno set.
#include <libproc.h>
#include <sys/proc.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>

#include "model/xnu.h"

using contained::File;
using contained::Proc;
using contained::xnu;

namespace {

// These are private, so the sources declare them too. Here they are as bsd/sys/proc_info_private.h lays them out.
enum { PROC_PIDUNIQIDENTIFIERINFO = 17, PROC_PIDCOALITIONINFO = 20 };

struct UniqueIdentifierInfo {
  uint8_t uuid[16];
  uint64_t uniqueid, puniqueid;
  uint32_t idversion, orig_ppidversion;
  uint64_t reserved[2];
};

struct CoalitionInfo {
  uint64_t resource, jetsam, reserved[3];
};

constexpr uint32_t kSocketBytes = 8192;
constexpr uint32_t kLowWater = 2048;

int fail(int code) {
  errno = code;
  return 0;
}

template <typename Info>
int copy_out(const Info& info, void* buffer, int size) {
  if (size < static_cast<int>(sizeof(info))) return fail(ENOMEM);
  std::memcpy(buffer, &info, sizeof(info));
  return sizeof(info);
}

// proc_security_policy. A sandbox may allow a call for the caller alone.
bool may_inspect(const Proc& process, bool needs_same_user) {
  const bool is_hidden = xnu.switches.denied.count("others") > 0 && xnu.calls > xnu.denied_from_call;
  if (is_hidden && process.id.pid != xnu.self) return false;
  return !needs_same_user || process.uid == xnu.table.at(xnu.self).uid;
}

// proc_pidshortbsdinfo
proc_bsdshortinfo describe(const Proc& process) {
  proc_bsdshortinfo info{};
  info.pbsi_ppid = process.ppid;
  info.pbsi_pgid = process.pgid;
  info.pbsi_status = process.zombie ? SZOMB : SRUN;
  info.pbsi_flags = (process.exiting ? PROC_FLAG_INEXIT : 0) | (process.oppid != 0 ? PROC_FLAG_TRACED : 0);
  const std::string& path = process.argv.front();
  path.substr(path.rfind('/') + 1).copy(info.pbsi_comm, sizeof(info.pbsi_comm) - 1);
  return info;
}

bool is_socket(const File& file) { return file.type == File::Type::kSocket || file.type == File::Type::kTcp; }

// proc_pidfdlist: without a buffer, it says how much room is enough.
int list_descriptors(const Proc& process, void* buffer, int size) {
  if (buffer == nullptr) return static_cast<int>((process.files.size() + 20) * sizeof(proc_fdinfo));
  int filled = 0;
  for (const auto& [fd, file] : process.files) {
    filled += copy_out(proc_fdinfo{fd, is_socket(file) ? PROX_FDTYPE_SOCKET : PROX_FDTYPE_VNODE},
                       static_cast<char*>(buffer) + filled, size - filled);
  }
  return filled;
}

// fill_socketinfo, which leaves ports in network order.
tcp_sockinfo describe_tcp(const File& file) {
  tcp_sockinfo tcp{};
  const auto set = [](const std::string& port, int& number, in6_addr& host) {
    if (port.empty()) return;
    number = htons(std::stoi(port));
    host.s6_addr32[3] = htonl(INADDR_LOOPBACK);
  };
  set(file.address, tcp.tcpsi_ini.insi_lport, tcp.tcpsi_ini.insi_laddr.ina_6);
  set(file.peer_address, tcp.tcpsi_ini.insi_fport, tcp.tcpsi_ini.insi_faddr.ina_6);
  tcp.tcpsi_ini.insi_vflag = INI_IPV4;
  tcp.tcpsi_state = file.listens ? TSI_S_LISTEN : xnu.is_open(file.peer) ? TSI_S_ESTABLISHED : TSI_S__CLOSE_WAIT;
  return tcp;
}

// fill_socketinfo. uipc_send lowers a sender's high-water mark by what its peer has yet to read.
socket_info describe_socket(const File& file) {
  socket_info info{};
  info.soi_so = file.id;
  info.soi_type = SOCK_STREAM;
  info.soi_kind = file.type == File::Type::kTcp ? SOCKINFO_TCP : SOCKINFO_UN;
  info.soi_rcv = {xnu.unread[file.id], kSocketBytes, 1};
  info.soi_snd = {0, kSocketBytes - std::min(xnu.unread[file.peer], kSocketBytes), kLowWater};
  info.soi_options = file.listens ? SO_ACCEPTCONN : 0;
  if (file.type == File::Type::kTcp) info.soi_proto.pri_tcp = describe_tcp(file);
  un_sockinfo& local = info.soi_proto.pri_un;
  local.unsi_conn_so = xnu.is_open(file.peer) ? file.peer : 0;
  file.address.copy(local.unsi_addr.ua_sun.sun_path, sizeof(sockaddr_un::sun_path) - 1);
  if (local.unsi_conn_so != 0)
    file.peer_address.copy(local.unsi_caddr.ua_sun.sun_path, sizeof(sockaddr_un::sun_path) - 1);
  return info;
}

}  // namespace

// proc_listpids: the newest first, zombies last, and no word of what did not fit.
int proc_listpids(uint32_t /*type*/, uint32_t /*type_info*/, void* buffer, int size) {
  if (!xnu.allows("proc_listpids")) return 0;
  std::vector<Proc*> order;
  for (auto& [pid, process] : xnu.table) order.push_back(&process);
  std::sort(order.begin(), order.end(), [](const Proc* a, const Proc* b) {
    return a->exiting != b->exiting ? b->exiting : a->id.start > b->id.start;
  });
  order.resize(std::min(order.size(), size / sizeof(int)));
  for (size_t i = 0; i < order.size(); ++i) {
    static_cast<int*>(buffer)[i] = order[i]->id.pid;
    order[i]->was_listed = true;
  }
  return static_cast<int>(order.size() * sizeof(int));
}

// proc_pidinfo: two flavours find zombies if asked to, and those two and the coalition's need no privilege.
int proc_pidinfo(int pid, int flavor, uint64_t argument, void* buffer, int size) {
  if (!xnu.allows(flavor == PROC_PIDCOALITIONINFO ? "coalitions" : "proc_pidinfo")) return 0;
  const bool is_basic = flavor == PROC_PIDT_SHORTBSDINFO || flavor == PROC_PIDUNIQIDENTIFIERINFO;
  Proc* process = is_basic && argument != 0 ? xnu.find_with_zombies(pid) : xnu.find(pid);
  if (process == nullptr) return fail(ESRCH);
  if (!may_inspect(*process, !is_basic && flavor != PROC_PIDCOALITIONINFO)) return fail(EPERM);
  switch (flavor) {
    case PROC_PIDUNIQIDENTIFIERINFO: {
      // proc_piduniqidentifierinfo, where the last field was reserved until xnu-11417.
      const uint32_t first_parent = xnu.switches.macos >= 15.4 ? process->orig_ppidversion : 0;
      xnu.last_named = pid;
      const UniqueIdentifierInfo ids{{}, process->id.start, process->puniqueid, process->idversion, first_parent, {}};
      return copy_out(ids, buffer, size);
    }
    case PROC_PIDT_SHORTBSDINFO:
      process->was_described = process->was_listed;
      return copy_out(describe(*process), buffer, size);
    case PROC_PIDCOALITIONINFO:
      return copy_out(CoalitionInfo{process->resource_group, process->resource_group + 1000, {}}, buffer, size);
    case PROC_PIDTASKINFO:
      // fill_taskprocinfo counts in the hardware's ticks, whoever asks.
      return copy_out(proc_taskinfo{1 << 20, process->cpu_ticks, 0, 1, 0}, buffer, size);
    case PROC_PIDLISTFDS:
      return list_descriptors(*process, buffer, size);
    default:
      return fail(EINVAL);
  }
}

// proc_pidfdinfo: a descriptor of another type is EBADF, or ENOTSOCK where a socket was asked for.
int proc_pidfdinfo(int pid, int fd, int flavor, void* buffer, int size) {
  if (!xnu.allows("proc_pidfdinfo")) return 0;
  const Proc* process = xnu.find(pid);
  if (process == nullptr) return fail(ESRCH);
  if (!may_inspect(*process, true)) return fail(EPERM);
  if (process->files.count(fd) == 0) return fail(EBADF);
  const File& file = process->files.at(fd);
  if (flavor == PROC_PIDFDSOCKETINFO) {
    if (!is_socket(file)) return fail(ENOTSOCK);
    return copy_out(socket_fdinfo{{file.flags}, describe_socket(file)}, buffer, size);
  }
  if (flavor == PROC_PIDFDPIPEINFO && file.type == File::Type::kPipe) {
    // fill_pipeinfo: either end gives the bytes in the buffer. pipeclose clears the other end's pointer.
    const uint64_t peer = xnu.is_open(file.peer) ? file.peer : 0;
    const vinfo_stat status{0, S_IFIFO, 0, xnu.unread[(file.flags & FREAD) != 0 ? file.id : peer], 0};
    return copy_out(pipe_fdinfo{{file.flags}, {status, file.id, peer}}, buffer, size);
  }
  if (flavor == PROC_PIDFDVNODEINFO && (file.type == File::Type::kFifo || file.type == File::Type::kRegular)) {
    const uint16_t mode = file.type == File::Type::kFifo ? S_IFIFO : S_IFREG;
    return copy_out(vnode_fdinfo{{file.flags}, {{1, mode, file.id, 0, 0}}}, buffer, size);  // pid_vnodeinfo
  }
  if (flavor == PROC_PIDFDVNODEINFO && file.type == File::Type::kNull) {
    return copy_out(vnode_fdinfo{{file.flags}, {{2, S_IFCHR, 300, 0, (3 << 24) | 2}}}, buffer, size);  // devfs_init
  }
  return fail(EBADF);
}

// proc_pidpathinfo
int proc_pidpath(int pid, void* buffer, uint32_t size) {
  if (!xnu.allows("proc_pidinfo")) return 0;
  const Proc* process = xnu.find(pid);
  if (process == nullptr) return fail(ESRCH);
  return std::snprintf(static_cast<char*>(buffer), size, "%s", process->argv.front().c_str());
}

// proc_pid_rusage
int proc_pid_rusage(int pid, int flavor, rusage_info_t* buffer) {
  const Proc* process = xnu.find_with_zombies(pid);
  if (process == nullptr || process->uid != xnu.table.at(xnu.self).uid) return -1;
  reinterpret_cast<rusage_info_v0*>(buffer)->ri_phys_footprint = process->footprint;
  if (flavor >= RUSAGE_INFO_V4) reinterpret_cast<rusage_info_v4*>(buffer)->ri_logical_writes = process->logical_writes;
  return 0;
}
