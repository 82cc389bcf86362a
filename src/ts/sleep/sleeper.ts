// One session over any number of servers. A pure state machine: it touches only its host. See docs/sleep.md.
import type { SleepSettings } from '../core/sleep-options.js';
import { ClientRequests, type OpenRequest } from './client-requests.js';
import { type Cause, closedReply, failedReply, givenUp, handshakeRefused, sessionClosed } from './failures.js';
import {
  CANCELLED,
  type Id,
  isReply,
  isRequest,
  type Json,
  type Line,
  type Message,
  messagesIn,
  ownLine,
  SUBSCRIPTION_ID,
} from './line.js';
import { blankMemory, type Memory } from './memory.js';
import { Replay } from './replay.js';
import { ServerRequests } from './server-requests.js';

const MOST_DEATHS = 5;

/** These concern only a server that is running. */
const NEEDS_NO_SERVER = ['notifications/initialized', 'notifications/progress', 'notifications/roots/list_changed'];

export interface Host<Wire> {
  toServer(line: Line<Wire>): void;
  toClient(line: Line<Wire>): void;
  /** Starts a tree. For each, also one that fails to start, the host later calls `ended()` and then `emptied()`. */
  start(): void;
  /** Has the tree go through the shutdown. */
  stop(): void;
  /** Has `timeUp()` called after that long, in place of any call that is due. */
  setTimer(ms: number): void;
  now(): number;
  /** Says that no line is held any longer. */
  released(): void;
  /** The last call. There is a cause unless the end was asked for. */
  over(cause: Cause | undefined): void;
}

/**
 * awake ─▶ ending ─▶ emptying ─▶ asleep ─▶ waking ─▶ awake. An ending server may still speak, and of an emptying one
 * only the tree is left. In every phase but the first, the client's lines are held.
 */
export type Phase = 'awake' | 'ending' | 'emptying' | 'asleep' | 'waking' | 'over';

interface Server {
  /** The first server has none. */
  replay?: Replay;
  /** It has got through the handshake, or answered the client. */
  isProven?: boolean;
  /** It has been sent a line that we could not look into. */
  mayBeAsked?: boolean;
  isPutToSleep?: boolean;
  failure?: Cause;
}

export class Sleeper<Wire> {
  readonly memory: Memory;
  #phase: Phase;
  #held: Line<Wire>[] = [];
  readonly #requests: ClientRequests;
  readonly #questions: ServerRequests;
  #server: Server = {};
  #isClosing = false;
  /** Another of us may stand between the client and this one, with ids of its own. */
  readonly #idPrefix = `spawn-contained-${Math.random().toString(36).slice(2)}-`;
  #ids = 0;

  /** With the memory of an earlier one it begins asleep. Otherwise the host has started the first server. */
  constructor(
    private readonly settings: SleepSettings,
    private readonly host: Host<Wire>,
    memory?: Memory,
  ) {
    this.#phase = memory ? 'asleep' : 'awake';
    this.memory = memory ?? blankMemory();
    this.#requests = new ClientRequests(this.memory, () => host.now());
    this.#questions = new ServerRequests(this.memory, () => this.#newId());
  }

  get phase(): Phase {
    return this.#phase;
  }

  /** True from the moment that it is asked to close, or is over. */
  get isClosed(): boolean {
    return this.#isClosing || this.#phase === 'over';
  }

  get hasGivenUp(): boolean {
    return this.memory.deaths >= MOST_DEATHS;
  }

  get heldCount(): number {
    return this.#held.length;
  }

  /** If the host refuses the line by throwing, it counts as never sent. */
  fromClient(line: Line<Wire>): void {
    if (this.#phase === 'over') return;
    if (isReply(line.value)) {
      this.#answerServer(line, line.value);
    } else if (this.#phase === 'awake') {
      this.#pass(line);
    } else if (!this.#settleWithoutServer(line.value)) {
      this.#held.push(line);
      if (this.#phase === 'asleep') this.#wake();
    }
  }

  fromServer(line: Line<Wire>): void {
    const { value } = line;
    const server = this.#server;
    if (this.#phase === 'over' || server.replay?.takes(value)) return;
    if (this.#phase === 'ending' && !this.#isClosing && this.#endsListen(value)) return;
    let isChanged = false;
    const messages = messagesIn(line).map((message) => {
      const forwarded = this.#questions.toClient(message);
      isChanged ||= forwarded !== message;
      if (isReply(message)) server.isProven = true;
      if (this.#requests.received(message) || message?.method === CANCELLED) this.use();
      return forwarded;
    });
    this.host.toClient(isChanged ? { value: Array.isArray(value) ? messages : messages[0] } : line);
    if (this.#phase === 'awake') server.replay?.compareLists();
  }

  /** The client has learnt elsewhere that the server speaks a version without a handshake. */
  assumeMcp(): void {
    this.memory.speaksMcp = true;
    this.use();
  }

  /** Has the idle time begin again. */
  use(): void {
    if (this.settings.idleTimeoutMs > 0) this.host.setTimer(this.settings.idleTimeoutMs);
  }

  timeUp(): void {
    const isUnused = this.#phase === 'awake' || (this.#phase === 'waking' && this.#held.length === 0);
    if (!isUnused || !this.memory.speaksMcp || this.#server.mayBeAsked || this.#questions.isWaiting) return;
    const needed = this.#requests.timeNeeded();
    if (needed === 0) {
      this.#server.isPutToSleep = true;
      this.#stop();
    } else if (Number.isFinite(needed)) {
      this.host.setTimer(needed);
    }
  }

  /** The server takes no more input, so lines wait for the next one. */
  leaving(): void {
    if (this.#phase === 'awake') this.#phase = 'ending';
  }

  /** Ends a server that has failed without dying. */
  fail(cause: Cause): void {
    this.#server.failure ??= cause;
    this.#stop();
  }

  /** After the server's last line. There is no cause if it ended because it was told to. */
  ended(reported: Cause | undefined): void {
    const { memory } = this;
    const { replay, isProven, isPutToSleep, failure } = this.#server;
    const cause = failure ?? reported;
    this.#phase = 'emptying';
    const failedToWake = replay !== undefined && !isProven;
    const mayRestart = failedToWake || (memory.speaksMcp && this.settings.onServerExit === 'restart');
    if (this.#isClosing || !(cause ? mayRestart : isPutToSleep)) {
      this.#finish(cause);
      return;
    }
    memory.deaths = cause ? memory.deaths + 1 : 0;
    if (cause && this.hasGivenUp) {
      this.#finish(givenUp(memory.deaths, cause));
      return;
    }
    // With onRootExit: 'keep', the rest of the tree is still there.
    this.host.stop();
    this.#letDown(cause, failedToWake && cause && memory.handshake ? this.#takeHeld() : []);
  }

  emptied(): void {
    if (this.#phase !== 'emptying') return;
    this.#phase = 'asleep';
    if (this.#held.length > 0 || this.#requests.isSubscribed) this.#wake();
  }

  close(): void {
    if (this.isClosed) return;
    this.#isClosing = true;
    // What is held gets the stdin grace, as it would have with a server that never slept.
    if (this.#phase === 'waking') this.#resume();
    if (this.#phase === 'asleep' || this.#phase === 'emptying') this.#finish(undefined);
    else this.#stop();
  }

  #newId(): Id {
    return this.#idPrefix + ++this.#ids;
  }

  #tell(message: Message): void {
    this.host.toClient(ownLine(message));
  }

  #pass(line: Line<Wire>): void {
    this.host.toServer(line);
    if (line.isOversized) this.#server.mayBeAsked = true;
    for (const message of messagesIn(line)) {
      if (isReply(message)) this.#questions.toServer(message);
      if (this.#requests.sent(message)) this.use();
      if (message?.method === CANCELLED) this.#server.replay?.compareLists();
    }
  }

  #answerServer(line: Line<Wire>, reply: Message & { id: Id }): void {
    const isUse = !this.#questions.isPing(reply.id);
    const value = this.#questions.toServer(reply);
    if (!value || (this.#phase !== 'awake' && this.#phase !== 'waking')) return;
    if (isUse) this.use();
    this.host.toServer(value === reply ? line : { value });
  }

  /** False if the message has to wait for a server. */
  #settleWithoutServer(message: Json): boolean {
    if (isRequest(message)) {
      const isPing = message.method === 'ping' && this.memory.handshake !== undefined;
      if (isPing) this.#tell({ id: message.id, result: {} });
      return isPing;
    }
    if (message?.method === CANCELLED) {
      const isCancelled = (request: Json): boolean => isRequest(request) && request.id === message.params?.requestId;
      const index = this.#held.findIndex((line) => messagesIn(line).some(isCancelled));
      // A batch goes on whole, and the cancellation after it.
      if (Array.isArray(this.#held[index]?.value)) return false;
      if (index !== -1) this.#held.splice(index, 1);
      if (this.#held.length === 0) this.host.released();
      this.use();
    } else if (!NEEDS_NO_SERVER.includes(message?.method)) {
      return false;
    }
    this.#requests.sent(message);
    return true;
  }

  /** A server that shuts down ends its subscriptions with a result, or a cancellation. */
  #endsListen(message: Json): boolean {
    const id = message?.method === CANCELLED ? message.params?.requestId : isReply(message) && message.id;
    return this.memory.listens.some((listen) => listen.id === id);
  }

  #wake(): void {
    const replay = new Replay(this.memory, {
      toServer: (message) => this.#phase !== 'ending' && this.host.toServer(ownLine(message)),
      toClient: (message) => this.#tell(message),
      newId: () => this.#newId(),
    });
    this.#server = { replay };
    this.#phase = 'waking';
    this.host.start();
    replay.shakeHands((refusal) => {
      if (this.#phase !== 'waking') return;
      if (refusal) return this.fail(handshakeRefused(refusal));
      this.#server.isProven = this.memory.handshake !== undefined;
      const isAsked = this.#held.flatMap(messagesIn).some(isRequest);
      this.#resume();
      // Building a list would hold up the answer that the client waits for.
      if (!isAsked) replay.compareLists();
    });
  }

  #resume(): void {
    this.#phase = 'awake';
    this.#server.replay?.restore();
    for (const line of this.#held.splice(0)) this.#pass(line);
    this.host.released();
    this.use();
  }

  #stop(): void {
    this.#phase = 'ending';
    this.host.stop();
  }

  /** Drops what is held, and returns its requests. */
  #takeHeld(): OpenRequest[] {
    const messages = this.#held.splice(0).flatMap(messagesIn);
    this.host.released();
    const cancelled = new Set(messages.map((message) => message?.method === CANCELLED && message.params?.requestId));
    return messages.filter(isRequest).filter(({ id }) => !cancelled.has(id));
  }

  /** Answers for a server that has gone. None of these is ever sent to another. */
  #letDown(cause: Cause | undefined, held: OpenRequest[]): void {
    const requests = [...this.#requests.abandon(), ...held];
    for (const requestId of this.#questions.abandon()) {
      this.#tell({ method: CANCELLED, params: { requestId, reason: 'The MCP server has ended.' } });
    }
    const reply = this.#phase === 'over' ? closedReply : failedReply;
    for (const { id, method } of requests) {
      this.#tell(method === 'ping' && !cause ? { id, result: {} } : reply(id, cause ?? sessionClosed()));
    }
  }

  #finish(cause: Cause | undefined): void {
    this.#phase = 'over';
    const held = this.#takeHeld();
    if (this.memory.speaksMcp) this.#letDown(cause, held);
    for (const { id } of this.memory.listens.splice(0)) {
      const result = { resultType: 'complete', _meta: { [SUBSCRIPTION_ID]: id } };
      this.#tell(cause ? closedReply(id, cause) : { id, result });
    }
    this.host.over(cause);
  }
}
