// Real daemons that a command starts and that the user then has a use for.
import { dirname } from 'node:path';
import { describe, expect, inject, test } from 'vitest';
import { play } from './support.js';

const tools = inject('tools');
const afterClose = (command) => `echo begun; read closed; ${command}`;
const SSH =
  'ssh -F /dev/null -i key -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=error -S mux -p 2222';
const SSHD =
  '/usr/sbin/sshd -f /dev/null -p 2222 -h "$HOME/key" -o AuthorizedKeysFile="$HOME/key.pub" -o StrictModes=no';

const DAEMONS = {
  'an ssh ControlMaster': {
    reason: 'in-use',
    // The shell that sshd starts must not read the real home folder's files.
    before: `mkdir /run/sshd; ssh-keygen -q -t ed25519 -N '' -f key; ${SSHD} -o SetEnv=HOME="$HOME" -o PermitUserRC=no`,
    inside: `${SSH} -o ControlMaster=yes -o ControlPersist=120 127.0.0.1 true`,
    user: `${SSH} 127.0.0.1 'echo begun; read closed; echo finished'`,
    output: /finished/,
  },
  screen: {
    reason: 'name',
    env: { SCREENDIR: '/run/screens' },
    inside: 'screen -dmS mine sleep 121; until screen -S mine -Q title; do sleep 0.05; done',
    user: afterClose('screen -S mine -Q title'),
    output: /sleep/,
  },
  "Emacs's daemon": {
    reason: 'name',
    inside: 'emacs -Q --daemon',
    user: afterClose("emacsclient -e '(+ 40 2)'"),
    output: /42/,
  },
  "Claude Code's daemon": {
    reason: 'name',
    env: { ANTHROPIC_API_KEY: 'dummy', ANTHROPIC_BASE_URL: 'http://127.0.0.1:9' },
    before: `echo "{\\"hasCompletedOnboarding\\":true,\\"projects\\":{\\"$HOME\\":{\\"hasTrustDialogAccepted\\":true}}}" >.claude.json`,
    inside: `${tools.claude} --bg hi`,
    user: afterClose("ps -eo args | grep '[d]aemon run'"),
    output: /daemon run/,
  },
  "Codex's daemon": {
    reason: 'name',
    env: { PATH: `${dirname(tools.node)}:/usr/bin:/bin` },
    inside: `${tools.codex} app-server daemon start`,
    user: afterClose("ps -eo args | grep '[a]pp-server --listen'"),
    output: /app-server/,
  },
};

describe.for(Object.entries(DAEMONS))('%s', ([, { reason, output, ...plan }]) => {
  test('outlives the tree that started it, and a stray does not', async () => {
    const expected = { reasons: [reason], endedStray: true, output: expect.stringMatching(output), code: 0 };
    expect(await play('shells.js', plan)).toEqual(expected);
  });

  test("control: is ended under daemons: 'kill'", async () => {
    const outcome = await play('shells.js', { ...plan, options: { daemons: 'kill' } });
    expect([outcome.reasons, outcome.code === 0]).toEqual([[], false]);
  });
});
