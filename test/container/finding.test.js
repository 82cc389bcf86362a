// Whom `ps` and `reap` take for an orphan, by what an engine says. Real engines are in test/guest.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { native } from '../../dist/native.js';
import { cli, node, record, run, tempDir, windows } from '../support/index.js';
import { install } from '../support/install.js';

/** Runs the command line where `docker` is a script that lists these containers. */
async function withEngine(args, containers, { listing = 'cat ids', env = { DOCKER_HOST: 'unused' } } = {}) {
  const folder = tempDir();
  writeFileSync(join(folder, 'ids'), containers.map(({ Id }) => `${Id}\n`).join(''));
  writeFileSync(join(folder, 'container'), JSON.stringify(containers));
  writeFileSync(join(folder, 'image'), '[]');
  const client = `#!/bin/sh\nPATH=/bin:/usr/bin; cd '${folder}'; touch asked
    case $1 in ps) ${listing};; container|image) cat $1;; *) echo "no $1 for you" >&2; exit 1;; esac`;
  writeFileSync(join(folder, 'docker'), client, { mode: 0o755 });
  const result = await run(node, [cli, ...args], { env: { PATH: folder, HOME: folder, ...env } });
  return { ...result, wasAsked: existsSync(join(folder, 'asked')) };
}

const [, , , , pidNamespace] = native().createMarker(false, '').split(':');
const idOf = ({ pid, start }) => `${pid}:${start}`;

function described(Id, { owner, cleanup, machine = native().ownMachine(), space = pidNamespace, ...rest }) {
  const Labels = {
    'spawn-contained.tree': `1:tree:${owner}:${space}:kill:`,
    'spawn-contained.janitor': `${machine}:${cleanup}`,
  };
  const usual = { Name: '/a\x1b[31m', Image: 'i', Created: '2026-01-01T00:00:00.123456789Z', State: { Running: true } };
  return { Id, Config: { Image: 'image', Labels }, HostConfig: { AutoRemove: false }, ...usual, ...rest };
}

describe.skipIf(windows)('containers with our labels', () => {
  const alive = idOf(record(process.pid));
  const dead = `${process.pid}:1`;
  const orphan = { owner: dead, cleanup: dead };

  test('are orphaned only when their harness and their cleanup process are proven dead', async () => {
    const { stdout } = await withEngine(
      ['ps', '--json'],
      [
        described('a1', orphan),
        described('a2', { ...orphan, State: { Running: false }, HostConfig: { AutoRemove: true } }),
        described('b1', { ...orphan, machine: '7' }),
        described('b2', { ...orphan, space: '7' }),
        described('c1', { owner: alive, cleanup: dead }),
        described('c2', { owner: dead, cleanup: alive }),
        described('c3', { ...orphan, State: { Running: false } }),
        described('c4', { owner: 'damaged', cleanup: dead }),
      ],
    );
    const statuses = JSON.parse(stdout).containers.map(({ id, status }) => `${id} ${status}`);
    expect(statuses).toEqual(['a1 orphaned', 'a2 orphaned', 'b1 suspected', 'b2 suspected']);
  });

  test('are shown as text, and `reap` takes no suspect', async () => {
    const containers = [described('a1', orphan), described('b1', { ...orphan, machine: '7' })];
    const { stdout } = await withEngine(['reap'], containers);
    expect(stdout).toMatch(/docker a1 {2}orphaned/);
    expect(stdout).not.toMatch(/docker b1/);
    expect(stdout).not.toContain('\x1b');
  });

  test('are not asked about with --pid, or where there is no sign of an engine', async () => {
    expect(await withEngine(['ps', '--pid', String(process.pid)], [])).toMatchObject({ code: 0, wasAsked: false });
    const wasAsked = existsSync('/var/run/docker.sock');
    expect(await withEngine(['ps'], [], { env: {} })).toMatchObject({ code: 0, wasAsked });
  });

  test('are not called ended when the cleanup cannot start', async () => {
    const { folder, keeper } = install();
    writeFileSync(keeper, '#!/missing/loader\n');
    const code = `require('./dist/orphans/containers.js').endContainers([{ engine: 'docker', id: 'a1' }], 0)
      .then(([{ error }]) => console.log(error))`;
    expect((await run(node, ['-e', code], { cwd: folder })).stdout).toBe('ENOENT\n');
  });

  test('raise no complaint where an engine is set up but not installed', async () => {
    const { stdout } = await withEngine(['ps', '--json'], [], { env: { CONTAINER_HOST: 'unused' } });
    expect(JSON.parse(stdout).engineErrors).toEqual([]);
  });

  test('that cannot be listed are said to be unchecked', async () => {
    expect(await withEngine(['ps'], [], { listing: 'echo no daemon >&2; exit 1' })).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('Containers were not checked: docker ps failed: no daemon'),
    });
  });
});
