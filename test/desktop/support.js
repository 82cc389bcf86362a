import { node, run, tempDir } from '../support/index.js';
import { printed } from '../support/native.js';

/** Runs a fixture with a new `HOME`, and with processes, a network and a /run of its own. Resolves with the JSON that it prints. */
export function play(fixture, plan) {
  const unshare = ['--net', '--pid', '--fork', '--mount-proc', '--kill-child'];
  const mounts = 'mkdir -p /tmp/.X11-unix && mount -t tmpfs x /tmp/.X11-unix && mount -t tmpfs run /run';
  const init = ['sh', '-c', `ip link set lo up && ${mounts} && "$@"; exit`, 'init'];
  const HOME = tempDir();
  const env = { PATH: process.env.PATH, HOME, TMPDIR: HOME };
  return printed(
    run('unshare', [...unshare, ...init, node, `test/desktop/fixtures/${fixture}`, JSON.stringify(plan)], { env }),
  );
}
