import { expect, test } from 'vitest';
import { engineCases, engineTools } from './engine-cases.js';

test('Podman is rootless', async () => {
  expect(await engineTools('podman').ask('info', '--format={{.Host.Security.Rootless}}')).toBe('true');
});

engineCases('podman');
