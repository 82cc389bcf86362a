import { PassThrough, type Readable } from 'node:stream';

const MAX_UNREAD_BYTES = 256 * 1024;
const TAIL_BYTES = 2048;

/**
 * Carries a server's piped stderr to a stream that exists before the server does, and remembers how it ended.
 * A slow reader holds the server back and loses nothing. With no reader the server runs on, and the oldest output goes.
 */
export class StderrPipe {
  readonly stream: PassThrough = new PassThrough({ readableHighWaterMark: MAX_UNREAD_BYTES });
  #source: Readable | undefined;
  #tail = Buffer.alloc(0);
  #mayPause = true;

  constructor() {
    const resume = (): unknown => this.#source?.resume();
    this.stream.on('drain', resume).on('close', resume);
  }

  get tail(): string {
    return this.#tail.toString().trim();
  }

  /** A session whose server sleeps has one source after another. */
  connect(source: Readable): void {
    this.#source?.destroy();
    this.#source = source;
    this.#tail = Buffer.alloc(0);
    this.#mayPause = true;
    source.on('data', (chunk: Buffer) => {
      this.#tail = Buffer.concat([this.#tail, chunk.subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES);
      this.#forward(chunk);
    });
  }

  /** Reads on whatever the reader does, so that one that has stalled cannot hide the server's last words. */
  release(): void {
    this.#mayPause = false;
    this.#source?.resume();
  }

  end(): void {
    this.#source?.destroy();
    this.stream.end();
  }

  #forward(chunk: Buffer): void {
    const { stream } = this;
    if (!stream.writable) return;
    if (stream.readableFlowing === null) {
      const excess = stream.readableLength + chunk.length + 1 - MAX_UNREAD_BYTES;
      if (excess > 0) stream.read(Math.min(excess, stream.readableLength));
      stream.write(chunk.subarray(1 - MAX_UNREAD_BYTES));
    } else if (this.#mayPause) {
      if (!stream.write(chunk)) this.#source?.pause();
    } else if (stream.writableLength < 4 * MAX_UNREAD_BYTES) {
      // Room for all that the OS held when the server exited, but not for a helper that floods.
      stream.write(chunk);
    }
  }
}
