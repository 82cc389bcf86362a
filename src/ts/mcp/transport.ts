import type { Readable } from 'node:stream';
import { resolveContainment } from '../core/containment.js';
import { ContainedError } from '../core/errors.js';
import type { ContainedProcess } from '../spawn/types.js';
import { notConnected } from './failures.js';
import type { JSONRPCMessage } from './message.js';
import {
  type ConfigEntry,
  type Limits,
  parametersIn,
  resolveLimits,
  type StdioServerParameters,
  warnOfIgnored,
} from './parameters.js';
import { Session } from './session.js';
import { StderrRelay } from './stderr-relay.js';

/** Not #private, since frameworks keep transports behind a Proxy, and not a name, which a subclass might use too. */
const STATE = Symbol('state');

interface State {
  limits: Limits;
  session?: Session;
  relay: StderrRelay | undefined;
  isClient2?: boolean;
}

/** A stand-in for the MCP SDK's `StdioClientTransport`. No process of its server outlives the session or the harness. */
export class ContainedStdioClientTransport {
  // Declared as methods, whose parameters TypeScript compares loosely, so that each client's message type fits.
  onclose?(): void;
  onerror?(error: Error): void;
  onmessage?(message: JSONRPCMessage): void;

  /** Lets `@ai-sdk/mcp` try `server/discover` before the older handshake. */
  readonly supportsProtocolVersionDiscovery: boolean = true;

  /** What the client last gave `setProtocolVersion()`. */
  protocolVersion?: string;

  /** @internal The 2.x client builds its version probe's sibling from these. */
  readonly _serverParams: StdioServerParameters;

  private readonly [STATE]: State;

  constructor(server: StdioServerParameters | ConfigEntry) {
    const parameters = parametersIn(server, warnOfIgnored);
    const isPiped = parameters.stderr === 'pipe' || parameters.stderr === 'overlapped';
    this[STATE] = { limits: resolveLimits(parameters), relay: isPiped ? new StderrRelay() : undefined };
    resolveContainment(parameters);
    this._serverParams = server as StdioServerParameters;
  }

  /** The pid of the server's root process; null before `start()`, while the server sleeps, and after the close. */
  get pid(): number | null {
    return this._process?.pid ?? null;
  }

  /** With `stderr: 'pipe'` or `'overlapped'`, the server's stderr, even before `start()`. A restart makes a new one. */
  get stderr(): Readable | null {
    return this[STATE].relay?.stream ?? null;
  }

  /** @internal Harnesses read the SDK's field of this name. */
  get _process(): ContainedProcess | undefined {
    return this[STATE].session?.open ? this[STATE].session.child : undefined;
  }

  /** Starts the server, once whatever it replaces is gone. A client's `connect()` calls this. */
  async start(): Promise<void> {
    const previous = this[STATE].session;
    if (previous?.open) {
      throw new ContainedError(
        'ERR_CONTAINED_TRANSPORT_STATE',
        "StdioClientTransport already started! A client's connect() starts it; close() it before starting it again.",
      );
    }
    if (previous && this[STATE].relay) this[STATE].relay = new StderrRelay();
    this[STATE].session = new Session(parametersIn(this._serverParams), this[STATE].limits, this[STATE].relay, {
      message: (message) => this.onmessage?.(message),
      error: (error) => this.onerror?.(error),
      close: () => this.onclose?.(),
      isClient2: () => this[STATE].isClient2 === true,
    });
    await this[STATE].session.start(previous);
  }

  /** Resolves once the message is on its way, which takes longer while the server is behind with its reading. */
  send(message: JSONRPCMessage, _options?: unknown): Promise<void> {
    // Not async: the 2.x client has to get the very promise that open-calls.ts makes.
    try {
      const { session } = this[STATE];
      if (!session) throw notConnected();
      return Promise.resolve(session.send(message));
    } catch (error) {
      return Promise.reject(error);
    }
  }

  /** @internal Only the 2.x client calls this. */
  setSupportedProtocolVersions(): void {
    this[STATE].isClient2 = true;
  }

  /** Clients call this once they have agreed on a version, which the 2.x client does with a sibling. */
  setProtocolVersion(version: string): void {
    this.protocolVersion = version;
    this[STATE].session?.setProtocolVersion(version);
  }

  /** Runs the shutdown, and resolves once the tree is empty and `onclose` has fired. */
  async close(): Promise<void> {
    await this[STATE].session?.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** @internal The 2.x client probes on a sibling only if the class itself has this. The sibling is owed no patience. */
  async _dispose(): Promise<void> {
    const child = this._process;
    const closed = this[STATE].session?.close();
    child?.kill();
    await closed;
  }
}
