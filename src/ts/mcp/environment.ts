const WINDOWS_NAMES = [
  'APPDATA',
  'COMSPEC',
  'HOMEDRIVE',
  'HOMEPATH',
  'LOCALAPPDATA',
  'PATH',
  'PATHEXT',
  'PROCESSOR_ARCHITECTURE',
  'PROGRAMDATA',
  'PROGRAMFILES',
  'PROGRAMFILES(X86)',
  'PROGRAMW6432',
  'SYSTEMDRIVE',
  'SYSTEMROOT',
  'TEMP',
  'USERNAME',
  'USERPROFILE',
  'WINDIR',
];
const POSIX_NAMES = ['HOME', 'LOGNAME', 'PATH', 'SHELL', 'TERM', 'USER'];

/** The variables that a server inherits from its harness: the same as with the MCP SDK. */
export const DEFAULT_INHERITED_ENV_VARS: string[] = process.platform === 'win32' ? WINDOWS_NAMES : POSIX_NAMES;

/** The harness's values of {@link DEFAULT_INHERITED_ENV_VARS}, without exported shell functions. */
export function getDefaultEnvironment(): Record<string, string> {
  return Object.fromEntries(
    DEFAULT_INHERITED_ENV_VARS.flatMap((name) => {
      const value = process.env[name];
      return value === undefined || value.startsWith('()') ? [] : [[name, value]];
    }),
  );
}

export function serverEnvironment(overrides: NodeJS.ProcessEnv | undefined): NodeJS.ProcessEnv {
  const inherited = getDefaultEnvironment();
  if (process.platform === 'win32') {
    // Names ignore case there, and an inherited PATH would win over the caller's Path.
    for (const name of Object.keys(overrides ?? {})) delete inherited[name.toUpperCase()];
  }
  return { ...inherited, ...overrides };
}
