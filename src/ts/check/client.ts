import type { Readable, Writable } from 'node:stream';
import { LineReader } from '../connection/line-reader.js';
import { mayBeMessage, textOf, withoutInvisibleStart } from '../connection/message.js';

interface Message {
  id?: unknown;
  method?: string;
  result?: Record<string, unknown>;
  error?: { message?: unknown };
}

export interface ToolCall {
  name: string;
  arguments: unknown;
}

const CLIENT_INFO = { name: 'spawn-contained check', version: '1' };
const HANDSHAKE_VERSION = '2025-11-25';
/** From this version on there is no `initialize`, and every request introduces the client. */
const STATELESS_META = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientInfo': CLIENT_INFO,
  'io.modelcontextprotocol/clientCapabilities': {},
};
const MAX_LINE_BYTES = 10 * 2 ** 20;

function parse(line: string): Message {
  if (!mayBeMessage(line)) return {};
  try {
    return JSON.parse(withoutInvisibleStart(line)) ?? {};
  } catch {
    return {}; // Clients skip a line that is not JSON.
  }
}

/** As much of an MCP client as it takes to put a server to work. Its calls reject with a plain Error. */
export class Client {
  readonly #stdin: Writable;
  readonly #waiting = new Map<unknown, (reply: Message) => void>();
  #lastId = 0;
  #meta: object | undefined;

  constructor(stdin: Writable, stdout: Readable) {
    this.#stdin = stdin.on('error', () => {}); // The caller watches for the server's exit.
    const reader = new LineReader(MAX_LINE_BYTES, (line) => this.#receive(parse(textOf(line))));
    stdout.on('data', (chunk: Buffer) => reader.push(chunk));
  }

  async connect(): Promise<void> {
    const params = { protocolVersion: HANDSHAKE_VERSION, capabilities: {}, clientInfo: CLIENT_INFO };
    let reply = await this.#request('initialize', params);
    if (reply.result) {
      this.#send({ method: 'notifications/initialized' });
    } else {
      const refusal = reply.error?.message;
      this.#meta = STATELESS_META;
      reply = await this.#request('server/discover', {});
      if (!reply.result) throw new Error(`refused the handshake: ${refusal}`);
    }
    // Whatever the reply, the server has by then acted on the handshake.
    await this.#request('tools/list', {});
  }

  async callTool(call: ToolCall): Promise<void> {
    const { result, error } = await this.#request('tools/call', call);
    if (result && !result.isError) return;
    throw new Error(`failed the call to ${call.name}: ${error?.message ?? JSON.stringify(result?.content)}`);
  }

  #request(method: string, params: object): Promise<Message> {
    const id = ++this.#lastId;
    this.#send({ id, method, params: { ...params, _meta: this.#meta } });
    return new Promise((resolve) => this.#waiting.set(id, resolve));
  }

  #receive(message: Message): void {
    const { id, method } = message;
    if (method === undefined && (message.result || message.error)) this.#waiting.get(id)?.(message);
    else if (id === undefined || method === undefined) return;
    else if (method === 'ping') this.#send({ id, result: {} });
    else this.#send({ id, error: { code: -32601, message: 'Method not found' } });
  }

  #send(message: object): void {
    if (this.#stdin.writable) this.#stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  }
}
