import type { Readable } from 'node:stream';
import { resolveContainment } from '../core/containment.js';
import { ContainedError } from '../core/errors.js';
import type { ContainedProcess } from '../spawn/types.js';
import { notConnected } from './failures.js';
import type { JSONRPCMessage } from './message.js';
import { type Limits, resolveLimits, type StdioServerParameters } from './parameters.js';
import { Session } from './session.js';
import { StderrRelay } from './stderr-relay.js';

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

  // Not #private: frameworks that watch state keep transports behind a Proxy, as they can with the SDK's.
  private readonly limits: Limits;
  private session: Session | undefined;
  private relay: StderrRelay | undefined;

  constructor(server: StdioServerParameters) {
    this.limits = resolveLimits(server);
    resolveContainment(server);
    this._serverParams = server;
    if (server.stderr === 'pipe' || server.stderr === 'overlapped') this.relay = new StderrRelay();
  }

  /** The pid of the server's root process; null before `start()`, while the server sleeps, and after the close. */
  get pid(): number | null {
    return this._process?.pid ?? null;
  }

  /** With `stderr: 'pipe'` or `'overlapped'`, the server's stderr, even before `start()`. A restart makes a new one. */
  get stderr(): Readable | null {
    return this.relay?.stream ?? null;
  }

  /** @internal Harnesses read the SDK's field of this name. */
  get _process(): ContainedProcess | undefined {
    return this.session?.open ? this.session.child : undefined;
  }

  /** Starts the server, once whatever it replaces is gone. A client's `connect()` calls this. */
  async start(): Promise<void> {
    const previous = this.session;
    if (previous?.open) {
      throw new ContainedError(
        'ERR_CONTAINED_TRANSPORT_STATE',
        "StdioClientTransport already started! A client's connect() starts it; close() it before starting it again.",
      );
    }
    if (previous && this.relay) this.relay = new StderrRelay();
    this.session = new Session(this._serverParams, this.limits, this.relay, {
      message: (message) => this.onmessage?.(message),
      error: (error) => this.onerror?.(error),
      close: () => this.onclose?.(),
    });
    await this.session.start(previous);
  }

  /** Resolves once the message is on its way, which takes longer while the server is behind with its reading. */
  async send(message: JSONRPCMessage, _options?: unknown): Promise<void> {
    if (!this.session) throw notConnected();
    return this.session.send(message);
  }

  /** Clients call this once they have agreed on a version, which the 2.x client does with a sibling. */
  setProtocolVersion(version: string): void {
    this.protocolVersion = version;
    this.session?.setProtocolVersion(version);
  }

  /** Climbs the ladder, and resolves once the tree is empty and `onclose` has fired. */
  async close(): Promise<void> {
    await this.session?.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** @internal The 2.x client probes on a sibling only if the class itself has this. The sibling is owed no patience. */
  async _dispose(): Promise<void> {
    const child = this._process;
    const closed = this.session?.close();
    child?.kill();
    await closed;
  }
}
