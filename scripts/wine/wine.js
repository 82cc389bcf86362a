// Runs Windows programs under Wine 10, each run on a Windows of its own.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { cachedFolder, fingerprint } from '../cache.js';
import { cacheDir, run } from '../toolchain.js';
import { ensureTrixie, runInTrixie, trixieCommand } from '../trixie.js';

const ENV = {
  WINEPREFIX: '/prefix',
  WINEDEBUG: '-all',
  WINEDLLOVERRIDES: 'mscoree=;mshtml=;winemenubuilder.exe,winedbg.exe=d',
};

/** The exit status of a run that Wine's server did not survive. */
export const SERVER_CRASHED = 99;

// Wine's stdio must be files, since a Linux pipe gives EBADF. A Windows that has booted beforehand keeps its services
// out of the program's process tree, and winver does that for the desktop's process. Should Wine's server crash, its clients would wait for ever.
const LAUNCH = `
  wineserver --foreground --persistent & server=$!
  until [ -S /tmp/wine*/server-*/socket ]; do kill -0 $server || exit; sleep 0.1; done
  wineboot >/dev/null 2>&1
  wine winver >/dev/null 2>&1 &
  : >/tmp/output
  wine "$@" </dev/null >>/tmp/output 2>&1 & program=$!
  tail -f -s 0.2 --pid=$program /tmp/output & printer=$!
  wait -n -p first $server $program; status=$?
  [ $first = $program ] || { echo "Wine's server has crashed." >&2; exit ${SERVER_CRASHED}; }
  wait $printer
  exit $status`;

// With the null driver, programs can open windows although there is no display. The link is Windows' share of drive C.
const INSTALL = String.raw`
  wineboot --init 2>/dev/null
  wine reg add 'HKCU\Software\Wine\Drivers' /v Graphics /d null >/dev/null
  mkdir -p /prefix/dosdevices/unc/localhost
  ln -s /prefix/drive_c '/prefix/dosdevices/unc/localhost/c$'
  wineserver --wait`;

/** A freshly installed Wine prefix. */
function template() {
  return cachedFolder(cacheDir(`wine/prefix-${fingerprint([], INSTALL)}`), (folder) => {
    runInTrixie(['sh', '-ec', INSTALL], {
      binds: { [folder]: '/prefix' },
      env: ENV,
    });
  });
}

/**
 * Runs `command` (an array) and returns its exit status. `scratch` is a folder in the cache, `folders` maps
 * folders of the host to their paths on C:, and `cwd` is one of those paths.
 */
export async function runInWine(command, { scratch, folders, cwd, env }) {
  ensureTrixie();
  const installed = await template();
  const own = mkdtempSync(join(scratch, 'windows-'));
  const prefix = join(own, 'prefix');
  const tmp = join(own, 'tmp');
  mkdirSync(tmp);
  // Hard links make the copy quick. The registry is the part that gets written to.
  run('cp', ['-al', installed, prefix]);
  run('sh', ['-c', 'cp --remove-destination "$1"/*.reg "$2"', 'sh', installed, prefix]);

  const onDriveC = (path) => `/prefix/drive_c/${path}`;
  const binds = { [prefix]: '/prefix', [tmp]: '/tmp' };
  for (const [folder, path] of Object.entries(folders)) binds[folder] = onDriveC(path);
  const options = { binds, cwd: onDriveC(cwd), env: { ...ENV, ...env } };
  const wine = spawn(...trixieCommand(['bash', '-c', LAUNCH, 'bash', ...command], options), { stdio: 'inherit' });
  const [status] = await once(wine, 'exit');
  return status ?? 130;
}
