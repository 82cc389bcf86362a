import type { Readable } from 'node:stream';
import { notConnected } from '../connection/errors.js';
import type { JSONRPCMessage } from '../connection/message.js';
import { StderrPipe } from '../connection/stderr-pipe.js';
import { resolveContainment } from '../core/containment.js';
import { ContainedError } from '../core/errors.js';
import type { ContainedProcess } from '../spawn/types.js';
import {
  type ConfigEntry,
  parametersIn,
  resolveSettings,
  type SessionSettings,
  type StdioServerParameters,
  warnOfIgnored,
} from './parameters.js';
import { TransportSession } from './session.js';

const FIRST_WITHOUT_HANDSHAKE = '2026-07-28';

/** Not #private, since frameworks keep transports behind a Proxy, and not a name, which a subclass might use too. */
const STATE = Symbol('state');

interface TransportState {
  settings: SessionSettings;
  session?: TransportSession;
  stderr: StderrPipe | undefined;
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

  private readonly [STATE]: TransportState;

  constructor(server: StdioServerParameters | ConfigEntry) {
    const parameters = parametersIn(server, warnOfIgnored);
    const isPiped = parameters.stderr === 'pipe' || parameters.stderr === 'overlapped';
    this[STATE] = { settings: resolveSettings(parameters), stderr: isPiped ? new StderrPipe() : undefined };
    resolveContainment(parameters);
    this._serverParams = server as StdioServerParameters;
  }

  /** The pid of the server's root process; null before `start()`, while the server sleeps, and after the close. */
  get pid(): number | null {
    return this._process?.pid ?? null;
  }

  /** With `stderr: 'pipe'` or `'overlapped'`, the server's stderr, even before `start()`. A restart makes a new one. */
  get stderr(): Readable | null {
    return this[STATE].stderr?.stream ?? null;
  }

  /** @internal Harnesses read the SDK's field of this name. */
  get _process(): ContainedProcess | undefined {
    return this[STATE].session?.isOpen ? this[STATE].session.child : undefined;
  }

  /** @internal Harnesses clear the SDK's field once they have closed the server. That changes nothing here. */
  set _process(_: unknown) {}

  /** Starts the server, once whatever it replaces is gone. A client's `connect()` calls this. */
  async start(): Promise<void> {
    const previous = this[STATE].session;
    if (previous?.isOpen) {
      throw new ContainedError(
        'ERR_CONTAINED_TRANSPORT_STATE',
        "StdioClientTransport already started! A client's connect() starts it; close() it before starting it again.",
      );
    }
    if (previous && this[STATE].stderr) this[STATE].stderr = new StderrPipe();
    this[STATE].session = new TransportSession(
      parametersIn(this._serverParams),
      this[STATE].settings,
      this[STATE].stderr,
      {
        message: (message) => this.onmessage?.(message),
        error: (error) => this.onerror?.(error),
        close: () => this.onclose?.(),
        failsOwnCalls: () => this[STATE].isClient2 === true,
      },
    );
    await this[STATE].session.start(previous);
  }

  /** Resolves once the message is on its way, which takes longer while the server is behind with its reading. */
  async send(message: JSONRPCMessage, _options?: unknown): Promise<void> {
    const { session } = this[STATE];
    if (!session) throw notConnected();
    await session.send(message);
  }

  /** @internal Only the 2.x client calls this. */
  setSupportedProtocolVersions(): void {
    this[STATE].isClient2 = true;
  }

  /** Clients call this once they have agreed on a version, which the 2.x client does with a sibling. */
  setProtocolVersion(version: string): void {
    this.protocolVersion = version;
    if (version >= FIRST_WITHOUT_HANDSHAKE) this[STATE].session?.assumeMcp();
  }

  /** Runs the shutdown, and resolves once the tree is empty and `onclose` has fired. */
  async close(): Promise<void> {
    await this[STATE].session?.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** @internal The 2.x client probes on a sibling only if the class itself has this. The sibling gets no grace. */
  async _dispose(): Promise<void> {
    const child = this._process;
    const closed = this[STATE].session?.close();
    child?.kill();
    await closed;
  }
}
