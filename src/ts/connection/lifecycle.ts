// Decides when a session's server sleeps, wakes and restarts. It is a state machine that touches neither a process nor
// a clock, only its host. See docs/sleep.md.
import type { SleepSettings } from '../core/sleep-options.js';
import { ClientRequests, type OpenRequest } from './client-requests.js';
import { type Cause, closedReply, failedReply, givenUp, handshakeRefused, sessionClosed } from './errors.js';
import {
  CANCELLED,
  isReply,
  isRequest,
  type Json,
  type Line,
  type Message,
  messagesIn,
  ownLine,
  type RequestId,
  SUBSCRIPTION_ID,
} from './message.js';
import { Replay } from './replay.js';
import { ServerRequests } from './server-requests.js';
import { newSessionState, type SessionState } from './session-state.js';

const MOST_DEATHS = 5;

/** These concern only a server that is running. */
const NEEDS_NO_SERVER = ['notifications/initialized', 'notifications/progress', 'notifications/roots/list_changed'];

export interface Host {
  toServer(line: Line): void;
  toClient(line: Line): void;
  /** Starts a tree. For each, also one that fails to start, the host later calls `ended()` and then `emptied()`. */
  start(): void;
  /** Starts the tree's shutdown. */
  stop(): void;
  /** Calls `timeUp()` after that long. It replaces any earlier timer. */
  setTimer(ms: number): void;
  now(): number;
  /** Says that no line is held any longer. */
  released(): void;
  /** The last call. There is a cause unless the end was asked for. */
  over(cause: Cause | undefined, lastMessages: Message[]): void;
}

/**
 * awake ─▶ ending ─▶ emptying ─▶ asleep ─▶ waking ─▶ awake. An ending server may still speak, and of an emptying one
 * only the tree is left. In every phase but the first, the client's lines are held.
 */
export type Phase = 'awake' | 'ending' | 'emptying' | 'asleep' | 'waking' | 'over';

/** What is known of the latest server. */
interface ServerFacts {
  /** The first server has none. */
  replay?: Replay;
  /** It has got through the handshake, or answered the client. */
  isProven?: boolean;
  /** It has been sent a line that we could not look into. */
  mayBeAsked?: boolean;
  isPutToSleep?: boolean;
  failure?: Cause;
}

export class Lifecycle {
  readonly state: SessionState;
  #phase: Phase;
  #held: Line[] = [];
  readonly #clientRequests: ClientRequests;
  readonly #serverRequests: ServerRequests;
  #server: ServerFacts = {};
  #isClosing = false;
  /** Random, since a transport in front of a relay has ids of its own. */
  readonly #idPrefix = `spawn-contained-${Math.random().toString(36).slice(2)}-`;
  #ids = 0;

  /** With the state of an earlier lifecycle it begins asleep. Otherwise the host has started the first server. */
  constructor(
    private readonly settings: SleepSettings | undefined,
    private readonly host: Host,
    state?: SessionState,
  ) {
    this.#phase = state ? 'asleep' : 'awake';
    this.state = state ?? newSessionState();
    this.#clientRequests = new ClientRequests(this.state, !settings, () => host.now());
    this.#serverRequests = new ServerRequests(this.state, () => this.#newId());
  }

  get phase(): Phase {
    return this.#phase;
  }

  /** True from the moment that it is asked to close, or is over. */
  get isClosed(): boolean {
    return this.#isClosing || this.#phase === 'over';
  }

  get heldCount(): number {
    return this.#held.length;
  }

  fromClient(line: Line): void {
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

  fromServer(line: Line): void {
    const { value } = line;
    const server = this.#server;
    if (this.#phase === 'over' || server.replay?.takes(value)) return;
    if (this.#phase === 'ending' && !this.#isClosing && this.#endsListen(value)) return;
    let isChanged = false;
    const messages = messagesIn(line).map((message) => {
      const forwarded = this.#serverRequests.toClient(message);
      isChanged ||= forwarded !== message;
      if (isReply(message)) server.isProven = true;
      if (this.#clientRequests.received(message) || message?.method === CANCELLED) this.markUsed();
      return forwarded;
    });
    this.host.toClient(isChanged ? { value: Array.isArray(value) ? messages : messages[0] } : line);
    if (this.#phase === 'awake') server.replay?.compareLists();
  }

  /** The client has learnt elsewhere that the server speaks a version without a handshake. */
  assumeMcp(): void {
    this.state.speaksMcp = true;
    this.markUsed();
  }

  /** Restarts the idle time. */
  markUsed(): void {
    if (this.settings?.idleTimeoutMs) this.host.setTimer(this.settings.idleTimeoutMs);
  }

  timeUp(): void {
    const isUnused = this.#phase === 'awake' || (this.#phase === 'waking' && this.#held.length === 0);
    if (!isUnused || !this.state.speaksMcp || this.#server.mayBeAsked || this.#serverRequests.isWaiting) return;
    const needed = this.#clientRequests.timeNeeded();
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

  /** After the server's last line. There is no cause if it ended because it was told to. */
  ended(reported: Cause | undefined): void {
    const { state } = this;
    const { replay, isProven, isPutToSleep, failure } = this.#server;
    const cause = failure ?? reported;
    this.#phase = 'emptying';
    const failedToWake = replay !== undefined && !isProven;
    const mayRestart = failedToWake || (state.speaksMcp && this.settings?.onServerExit === 'restart');
    if (this.#isClosing || !(cause ? mayRestart : isPutToSleep)) {
      this.#finish(cause);
      return;
    }
    state.deaths = cause ? state.deaths + 1 : 0;
    if (cause && state.deaths >= MOST_DEATHS) {
      this.#finish(givenUp(state.deaths, cause));
      return;
    }
    // With onRootExit: 'keep', the rest of the tree is still there.
    this.host.stop();
    const held = failedToWake && cause && state.handshake ? this.#takeHeld() : [];
    for (const message of this.#failOpenRequests(cause, held)) this.#tell(message);
  }

  emptied(): void {
    if (this.#phase !== 'emptying') return;
    this.#phase = 'asleep';
    if (this.#held.length > 0 || this.#clientRequests.isSubscribed) this.#wake();
  }

  close(): void {
    if (this.isClosed) return;
    this.#isClosing = true;
    // What is held gets the stdin grace, as it would have with a server that never slept.
    if (this.#phase === 'waking') this.#resume();
    if (this.#phase === 'asleep' || this.#phase === 'emptying') this.#finish(undefined);
    else this.#stop();
  }

  #newId(): RequestId {
    return this.#idPrefix + ++this.#ids;
  }

  #tell(message: Message): void {
    this.host.toClient(ownLine(message));
  }

  #pass(line: Line): void {
    this.host.toServer(line);
    if (line.isOversized) this.#server.mayBeAsked = true;
    for (const message of messagesIn(line)) {
      if (isReply(message)) this.#serverRequests.toServer(message);
      if (this.#clientRequests.sent(message)) this.markUsed();
      if (message?.method === CANCELLED) this.#server.replay?.compareLists();
    }
  }

  #answerServer(line: Line, reply: Message & { id: RequestId }): void {
    const isUse = !this.#serverRequests.isPing(reply.id);
    const value = this.#serverRequests.toServer(reply);
    if (!value || (this.#phase !== 'awake' && this.#phase !== 'waking')) return;
    if (isUse) this.markUsed();
    this.host.toServer(value === reply ? line : { value });
  }

  /** False if the message has to wait for a server. */
  #settleWithoutServer(message: Json): boolean {
    if (isRequest(message)) {
      const isPing = message.method === 'ping' && this.state.handshake !== undefined;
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
      this.markUsed();
    } else if (!NEEDS_NO_SERVER.includes(message?.method)) {
      return false;
    }
    this.#clientRequests.sent(message);
    return true;
  }

  /** A server that shuts down ends its subscriptions with a result, or a cancellation. */
  #endsListen(message: Json): boolean {
    const id = message?.method === CANCELLED ? message.params?.requestId : isReply(message) && message.id;
    return this.state.listens.some((listen) => listen.id === id);
  }

  #wake(): void {
    const replay = new Replay(this.state, {
      toServer: (message) => this.#phase !== 'ending' && this.host.toServer(ownLine(message)),
      toClient: (message) => this.#tell(message),
      newId: () => this.#newId(),
    });
    this.#server = { replay };
    this.#phase = 'waking';
    this.host.start();
    replay.shakeHands((refusal) => {
      if (this.#phase !== 'waking') return;
      if (refusal) {
        this.#server.failure = handshakeRefused(refusal);
        return this.#stop();
      }
      this.#server.isProven = this.state.handshake !== undefined;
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
    this.markUsed();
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

  /** Returns what to tell the client of a server that has gone. None of these requests is ever sent to another. */
  #failOpenRequests(cause: Cause | undefined, held: OpenRequest[]): Message[] {
    const reply = this.#phase === 'over' ? closedReply : failedReply;
    const reason = 'The MCP server has ended.';
    return [
      ...this.#serverRequests.abandon().map((requestId) => ({ method: CANCELLED, params: { requestId, reason } })),
      ...[...this.#clientRequests.abandon(), ...held].map(({ id, method }) =>
        method === 'ping' && !cause ? { id, result: {} } : reply(id, cause ?? sessionClosed()),
      ),
    ];
  }

  #finish(cause: Cause | undefined): void {
    this.#phase = 'over';
    const messages = this.#failOpenRequests(cause, this.#takeHeld());
    for (const { id } of this.state.listens.splice(0)) {
      const result = { resultType: 'complete', _meta: { [SUBSCRIPTION_ID]: id } };
      messages.push(cause ? closedReply(id, cause) : { id, result });
    }
    this.host.over(cause, messages);
  }
}
