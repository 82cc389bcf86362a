import { defineConfig } from 'vitest/config';

if (process.env.SPAWN_CONTAINED_TEST_GUEST !== '1') {
  throw new Error('These tests use Docker and cgroups, so they run only in a guest: npm run test:guest');
}

export default defineConfig({
  test: {
    include: ['test/guest/*.test.js'],
    reporters: ['verbose'],
    maxWorkers: 1,
    testTimeout: 240_000,
    hookTimeout: 240_000,
    expect: { requireAssertions: true, poll: { timeout: 90_000, interval: 250 } },
  },
});
