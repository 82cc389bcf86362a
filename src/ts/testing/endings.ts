const ALL = [
  'close',
  'abort-signal',
  'exit',
  'throw',
  'crash',
  'sigint',
  'sigterm',
  'sigkill',
  'sigkill-group',
  'hangup',
  'worker-terminated',
  'root-killed',
] as const;

export type Ending = (typeof ALL)[number];

const POSIX_ONLY: readonly Ending[] = ['sigint', 'sigterm', 'sigkill-group', 'hangup'];
const NEED_A_MODULE: readonly Ending[] = ['abort-signal', 'exit', 'throw', 'worker-terminated'];

/** The ways in which `runHarness()` can end a session on this platform. docs/testing.md describes each. */
export const endings: readonly Ending[] = ALL.filter(
  (ending) => process.platform !== 'win32' || !POSIX_ONLY.includes(ending),
);

/** Those that can be done to a program from outside. */
export const programEndings: readonly Ending[] = endings.filter(
  (ending) => !NEED_A_MODULE.includes(ending) && (process.platform !== 'win32' || ending !== 'crash'),
);
