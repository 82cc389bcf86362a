// Requests, cancellations, crashes, closes and the timer in seeded orders: many on the state machine, some on real trees.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Lifecycle } from '../../dist/connection/lifecycle.js';
import { wine } from '../support/index.js';
import { perTier } from '../support/tier.js';
import { connect, INITIALIZE, MODERN, until, WAYS } from './support.js';

const seed = Number(process.env.SEED ?? 1);
const isRequest = ({ id, method }) => id !== undefined && method !== undefined;
const count = (values, value) => values.filter((other) => other === value).length;

function expectSoundness({ asked, cancelled, answered, served }) {
  const misanswered = asked.filter(
    (id) => count(answered, id) !== 1 && (answered.includes(id) || !cancelled.includes(id)),
  );
  const repeated = asked.filter((id) => count(served, id) > 1);
  const unasked = answered.filter((id) => !asked.includes(id));
  expect({ misanswered, repeated, unasked }).toEqual({ misanswered: [], repeated: [], unasked: [] });
}

/** A host, a client and servers, none of which moves until it is told to. */
function createWorld(era, onServerExit) {
  const record = { asked: [], cancelled: [], answered: [], served: [] };
  const world = { record, overs: 0, isTimerSet: false, tree: undefined };
  const newTree = () => ({ inbox: [], listens: [], isStopped: false, hasEnded: false });
  const say = (value) => lifecycle.fromServer({ value });
  const end = (cause) => {
    world.tree.hasEnded = true;
    lifecycle.ended(cause);
  };
  const lifecycle = new Lifecycle(
    { idleTimeoutMs: 1, onServerExit },
    {
      toServer({ value }) {
        assert.equal(world.tree?.hasEnded, false);
        if (world.tree.isStopped || !isRequest(value)) return;
        if (value.method !== 'subscriptions/listen') record.served.push(value.id);
        world.tree.inbox.push(value);
      },
      toClient({ value }) {
        assert.equal(world.overs, 0);
        if (value.method === undefined) record.answered.push(value.id);
      },
      start() {
        assert.equal(world.tree, undefined);
        world.tree = newTree();
      },
      stop() {
        world.tree.isStopped = true;
      },
      setTimer() {
        world.isTimerSet = true;
      },
      now: () => 0,
      released() {},
      over(_, lastMessages) {
        world.overs++;
        record.answered.push(...lastMessages.map(({ id }) => id));
      },
    },
  );
  world.tree = newTree();
  const isRunning = () => world.tree && !world.tree.hasEnded;
  const request = (method, params = era === 'modern' ? MODERN : {}) => {
    if (lifecycle.isClosed) return;
    const id = record.asked.length;
    record.asked.push(id);
    lifecycle.fromClient({ value: { id, method, params } });
  };
  const reply = (pick, fields) => {
    const [message] = isRunning() ? world.tree.inbox.splice(pick % world.tree.inbox.length, 1) : [];
    if (message?.method === 'subscriptions/listen' && fields.result) {
      world.tree.listens.push(message.id);
      const _meta = { 'io.modelcontextprotocol/subscriptionId': message.id };
      say({ method: 'notifications/subscriptions/acknowledged', params: { _meta } });
    } else if (message) {
      say({ id: message.id, ...fields });
    }
  };
  const steps = {
    request: () => request('tools/call'),
    list: () => request('tools/list'),
    ping: () => request('ping'),
    listen: () => era === 'modern' && request('subscriptions/listen'),
    cancel(pick) {
      const requestId = record.asked.at(-1 - (pick % 3));
      if (requestId === undefined || lifecycle.isClosed) return;
      record.cancelled.push(requestId);
      lifecycle.fromClient({ value: { method: 'notifications/cancelled', params: { requestId } } });
      if (world.tree) world.tree.listens = world.tree.listens.filter((id) => id !== requestId);
    },
    answer: (pick) => reply(pick, { result: INITIALIZE }),
    refuse: (pick) => reply(pick, { error: { code: 1, message: 'no' } }),
    timer() {
      if (!world.isTimerSet) return;
      world.isTimerSet = false;
      lifecycle.timeUp();
    },
    breakPipe() {
      if (!isRunning()) return;
      lifecycle.leaving();
      world.tree.isDying = true;
    },
    crash: () => isRunning() && end(new Error('crashed')),
    obey() {
      if (!isRunning() || !world.tree.isStopped) return;
      for (const id of world.tree.listens) say({ id, result: {} });
      end(undefined);
    },
    empty() {
      if (!world.tree?.hasEnded) return;
      world.tree = undefined;
      lifecycle.emptied();
    },
    close: () => lifecycle.close(),
  };
  if (era === 'legacy') request('initialize', INITIALIZE);
  else request('server/discover');
  steps.answer(0);
  return { world, lifecycle, steps };
}

const weighted = (weights) =>
  fc.oneof(...Object.entries(weights).map(([name, weight]) => ({ arbitrary: fc.constant(name), weight })));

const settings = fc.tuple(fc.constantFrom('legacy', 'modern'), fc.constantFrom('restart', 'close'));

test('the state machine, in any order', () => {
  const step = weighted({
    ...{ request: 8, list: 2, ping: 2, listen: 2, cancel: 4, answer: 20, refuse: 1 },
    ...{ timer: 12, obey: 12, empty: 12, breakPipe: 1, crash: 2, close: 1 },
  });
  const history = fc.array(fc.tuple(step, fc.nat(5)), { maxLength: 80, size: 'max' });
  const phases = new Set();
  const property = fc.property(settings, history, fc.boolean(), ([era, onServerExit], events, isForgotten) => {
    const { world, lifecycle, steps } = createWorld(era, onServerExit);
    for (const [name, pick] of events) {
      phases.add(`${name} while ${lifecycle.phase}`);
      steps[name](pick);
    }
    if (!isForgotten) steps.close();
    // Left alone, servers answer and time passes.
    for (let round = 0; round < 200; round++) {
      if (world.tree?.isDying && !world.tree.isStopped) steps.crash();
      for (const name of ['answer', 'timer', 'obey', 'empty']) steps[name](0);
    }
    expect(world.tree).toBeUndefined();
    steps.close();
    expect(world.overs).toBe(1);
    expectSoundness(world.record);
  });
  fc.assert(property, { seed, numRuns: perTier(1000, 10_000, 100_000) });
  for (const name of ['request', 'cancel', 'crash', 'close', 'timer']) {
    for (const phase of ['awake', 'ending', 'emptying', 'asleep', 'waking']) {
      expect(phases).toContain(`${name} while ${phase}`);
    }
  }
}, 600_000);

describe.each(WAYS)('real trees behind the %s', (way) => {
  const step = weighted({ describe: 4, hang: 1, cancel: 2, crash: 1, pause: 4, rest: 1 });
  const history = fc.array(fc.tuple(step, fc.nat(40)), { minLength: 6, maxLength: 20 });
  // These end trees as they start, and Wine's server seldom survives many of those.
  const numRuns = wine ? 3 : perTier(3, 15, 200);
  const samples = fc.sample(fc.tuple(settings, history), { seed, numRuns });

  test.each(samples.map((sample, index) => [index, ...sample]))(
    'history %i',
    async (_, [era, onServerExit], events) => {
      const options = { era, onServerExit, idleTimeoutMs: 20, stdinGraceMs: 30, termGraceMs: 30 };
      const client = await connect(way, { ...options, plan: { hasHelper: true, ignoresEof: true } });
      const first = client.request('describe');
      await first;
      const asked = Array.from({ length: first.id + 1 }, (_, id) => id);
      const cancelled = [];
      let isOver = false;
      client.closed.then(() => {
        isOver = true;
      });
      const hanging = [];
      const refused = [];
      const cancel = (id) => id !== undefined && cancelled.push(id) && client.cancel(id).catch(() => {});
      for (const [name, ms] of events) {
        if (name === 'pause') {
          await sleep(ms);
        } else if (name === 'rest') {
          hanging.splice(0).forEach(cancel);
          await until(() => isOver || client.isAsleep());
        } else if (name === 'cancel') {
          cancel(asked.at(-1));
        } else {
          const request = client.request(name);
          asked.push(request.id);
          if (name === 'hang') hanging.push(request.id);
          request.catch(() => refused.push(request.id));
        }
      }
      const status = await client.close();
      await expect.poll(client.server.living).toEqual([]);
      const answered = client.messages.map(({ id }) => id);
      // A refusal by send() stands for an answer.
      cancelled.push(...refused);
      // What is written to a wrapper that has just exited with its server is answered by the end of the stream.
      if (status === 7) cancelled.push(...asked.filter((id) => id > Math.max(...answered)));
      const served = client.server.received().map(({ id }) => id);
      expectSoundness({ asked, cancelled, answered, served });
    },
  );
});
