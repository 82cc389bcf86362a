import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.{js,ts}'],
    exclude: [
      'test/darwin/**',
      'test/desktop/**',
      'test/guest/**',
      'test/harnesses/**',
      'test/package/**',
      '**/node_modules/**',
    ],
    globalSetup: 'test/windows/build-probe.js',
    // Loading extra certificates would triple the cost of each of the thousands of Node starts.
    env: { NODE_EXTRA_CA_CERTS: '' },
    // Most tests spend half of their time waiting for a process.
    maxWorkers: Math.min(2 * availableParallelism(), 8),
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { requireAssertions: true, poll: { timeout: 20_000, interval: 20 } },
  },
});
