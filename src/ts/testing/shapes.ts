/** The process trees that `hostileServer()` can build. docs/testing.md describes each. */
export const shapes = [
  'exits-on-eof',
  'ignores-eof',
  'ignores-term',
  'behind-launcher',
  'launcher-exits',
  'detached-helper',
  'daemon',
  'forks-on-signal',
  'keeps-forking',
  'stopped',
  'wide',
  'deep',
] as const;

export type Shape = (typeof shapes)[number];
