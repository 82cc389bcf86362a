// Preloaded into user-mode Linux 6.1, which keeps a process's vector registers in a buffer that ends after AVX-512's.
// The host sets them only from a buffer as long as its own, so with AMX the guest's init would die at once.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <elf.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/types.h>
#include <sys/uio.h>

static long (*real_ptrace)(enum __ptrace_request, ...);

__attribute__((constructor)) static void find_ptrace(void) { real_ptrace = dlsym(RTLD_NEXT, "ptrace"); }

long ptrace(enum __ptrace_request request, ...) {
  va_list arguments;
  va_start(arguments, request);
  const pid_t pid = va_arg(arguments, pid_t);
  void* address = va_arg(arguments, void*);
  void* data = va_arg(arguments, void*);
  va_end(arguments);
  if (request != PTRACE_SETREGSET || address != (void*)NT_X86_XSTATE) return real_ptrace(request, pid, address, data);

  // The host reads as much as it needs. Zeros are AMX's unused state, and the guest calls from one thread.
  static char padded[1 << 16];
  const struct iovec* registers = data;
  memcpy(padded, registers->iov_base, registers->iov_len);
  struct iovec whole = {padded, sizeof padded};
  return real_ptrace(request, pid, address, &whole);
}
