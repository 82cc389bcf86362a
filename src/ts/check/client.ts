import type { Readable, Writable } from 'node:stream';
import { LineWriter } from '../connection/line-writer.js';
import { isReply, isRequest, type Line, type Message, ownLine } from '../connection/message.js';
import { VerbatimDecoder } from '../connection/verbatim-decoder.js';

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

/** As much of an MCP client as it takes to put a server to work. Its calls reject with a plain Error. */
export class Client {
  readonly #writer: LineWriter;
  readonly #waiting = new Map<unknown, (reply: Message) => void>();
  #lastId = 0;
  #meta: object | undefined;

  constructor(stdin: Writable, stdout: Readable) {
    this.#writer = new LineWriter(stdin.on('error', () => {})); // The caller watches for the server's exit.
    const decoder = new VerbatimDecoder(
      (line) => this.#receive(line),
      () => true,
    );
    stdout.on('data', (chunk: Buffer) => decoder.push(chunk));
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

  #receive({ value }: Line): void {
    if (isReply(value)) this.#waiting.get(value.id)?.(value);
    if (!isRequest(value)) return;
    const { id, method } = value;
    if (method === 'ping') this.#send({ id, result: {} });
    else this.#send({ id, error: { code: -32601, message: 'Method not found' } });
  }

  #send(message: Message): void {
    this.#writer.write(ownLine(message));
  }
}
