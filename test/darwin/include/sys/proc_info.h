#pragma once

#include <netinet/in.h>
#include <sys/un.h>

#include <cstdint>

enum { PROC_ALL_PIDS = 1, PROC_PIDPATHINFO_MAXSIZE = 4096 };
enum { PROC_PIDLISTFDS = 1, PROC_PIDTASKINFO = 4, PROC_PIDT_SHORTBSDINFO = 13 };
enum { PROC_PIDFDVNODEINFO = 1, PROC_PIDFDSOCKETINFO = 3, PROC_PIDFDPIPEINFO = 6 };
enum { PROC_FLAG_TRACED = 2, PROC_FLAG_INEXIT = 4 };
enum { PROX_FDTYPE_VNODE = 1, PROX_FDTYPE_SOCKET = 2 };
enum { INI_IPV4 = 1, INI_IPV6 = 2 };
enum { TSI_S_LISTEN = 1, TSI_S_ESTABLISHED = 4, TSI_S__CLOSE_WAIT = 5 };
enum { SOCKINFO_TCP = 2, SOCKINFO_UN = 3 };

struct proc_bsdshortinfo {
  uint32_t pbsi_ppid, pbsi_pgid, pbsi_status, pbsi_flags;
  char pbsi_comm[16];
};

struct proc_taskinfo {
  uint64_t pti_resident_size, pti_total_user, pti_total_system;
  int32_t pti_threadnum, pti_numrunning;
};

struct proc_fdinfo {
  int32_t proc_fd;
  uint32_t proc_fdtype;
};

struct proc_fileinfo {
  uint32_t fi_openflags;
};

struct vinfo_stat {
  uint32_t vst_dev;
  uint16_t vst_mode;
  uint64_t vst_ino;
  int64_t vst_size;
  uint32_t vst_rdev;
};

struct vnode_fdinfo {
  proc_fileinfo pfi;
  struct {
    vinfo_stat vi_stat;
  } pvi;
};

struct pipe_fdinfo {
  proc_fileinfo pfi;
  struct {
    vinfo_stat pipe_stat;
    uint64_t pipe_handle, pipe_peerhandle;
  } pipeinfo;
};

struct sockbuf_info {
  uint32_t sbi_cc, sbi_hiwat, sbi_lowat;
};

struct in_sockinfo {
  int insi_fport, insi_lport;
  uint8_t insi_vflag;
  struct {
    in6_addr ina_6;
  } insi_faddr, insi_laddr;
};

struct tcp_sockinfo {
  in_sockinfo tcpsi_ini;
  int tcpsi_state;
};

struct un_sockinfo {
  uint64_t unsi_conn_so;
  struct {
    sockaddr_un ua_sun;
  } unsi_addr, unsi_caddr;
};

struct socket_info {
  uint64_t soi_so;
  int soi_type, soi_kind;
  short soi_options;
  sockbuf_info soi_rcv, soi_snd;
  struct {
    tcp_sockinfo pri_tcp;
    un_sockinfo pri_un;
  } soi_proto;
};

struct socket_fdinfo {
  proc_fileinfo pfi;
  socket_info psi;
};
