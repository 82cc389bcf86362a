// Tells a failure of the command, which stays as it is, from a failure to contain it.
import { replacedPackage } from '../binaries.js';
import { ContainedError, type ContainedErrorCode } from '../core/errors.js';
import type { NativeError } from '../native.js';

/** As in src/native/core/system_error.h. */
const Phase = { setup: 0, command: 1, namespace: 2, procfs: 3, keeper: 4, version: 5, refused: 6, limits: 7 } as const;

/** Errors that say the machine is short of something, rather than that containment cannot work on it. */
const SHORTAGES = ['EAGAIN', 'EMFILE', 'ENFILE', 'ENOMEM'];

/** Thrown for a command that Windows cannot be given as it is. Unlike other `ContainedError`s, it blames the command. */
export class RefusedCommand extends ContainedError {}

/** Returns `cause` itself if it blames the command. */
export function explain(cause: NativeError): Error {
  const { phase, code, message } = cause;
  if (phase === Phase.refused) return new RefusedCommand(code as ContainedErrorCode, message);
  if (phase === undefined || phase === Phase.command || SHORTAGES.includes(code)) return cause;
  const blame = (code: ContainedErrorCode, text: string): Error => new ContainedError(code, text, { cause });
  if (phase === Phase.version) return replacedPackage({ cause });
  if (phase === Phase.namespace) {
    return blame(
      'ERR_CONTAINED_ISOLATION_REFUSED',
      `This system refuses a PID namespace (${message}). The usual causes are a container's seccomp profile or masked ` +
        "/proc, user.max_user_namespaces=0, and AppArmor on Ubuntu 24.04. Lift that, or leave out isolation: 'namespace'.",
    );
  }
  if (phase === Phase.limits) {
    return blame(
      'ERR_CONTAINED_LIMIT_REFUSED',
      `The command was not started, because a limit cannot be enforced here (${message}). cpuPercent needs Windows, or ` +
        "Linux with a systemd that hands its user the cpu controller, and without daemons: 'spare'.",
    );
  }
  if (phase === Phase.keeper) {
    return blame(
      'ERR_CONTAINED_BINARY_UNUSABLE',
      `spawn-contained's keeper would not run (${message}). Reinstall the package on a file system that allows ` +
        'programs to run, and check that no security policy blocks it.',
    );
  }
  const remedy = phase === Phase.procfs ? "Mount this PID namespace's own /proc" : 'Allow that call in the sandbox';
  return blame(
    'ERR_CONTAINED_SETUP_FAILED',
    `The command was not started, because it could not be contained (${message}). ${remedy}.`,
  );
}

/** Runs a step of setting up a tree, and turns a failure to contain into a `ContainedError`. */
export function explaining<T>(step: () => T): T {
  try {
    return step();
  } catch (error) {
    throw explain(error as NativeError);
  }
}
