import { node, run } from '../support/index.js';
import { printed } from '../support/native.js';

const HOME = '/tmp/home';
// The checkout may be below /tmp, so it is put back in its place.
const SETUP = `ip link set lo up && mount -t tmpfs run /run && mount -t tmpfs tmp /tmp && mkdir -p ${HOME} "$PWD" &&
  mount --no-canonicalize --rbind . "$PWD" && cd "$PWD"`;

/** Runs a fixture with a `HOME`, processes, a network, a /run and a /tmp of its own. Resolves with the JSON that it prints. */
export function play(fixture, plan) {
  const unshare = ['--net', '--pid', '--fork', '--mount-proc', '--kill-child'];
  const command = [node, `test/desktop/fixtures/${fixture}`, JSON.stringify(plan)];
  const env = { PATH: process.env.PATH, HOME };
  return printed(run('unshare', [...unshare, 'sh', '-c', `${SETUP} && "$@"; exit`, 'init', ...command], { env }));
}
