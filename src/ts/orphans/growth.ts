export interface GrowthLimits {
  bytes: number;
  ratio: number;
  windowMs: number;
}

export interface Usage {
  atMs: number;
  rssBytes: number;
  cpuPercent: number;
}

/** A server that averages less than this is taken to be doing no work. */
const IDLE_PERCENT = 5;
/** Bounds the memory of a long watch. */
const MAX_READINGS = 600;
const STAGES = 3;

/** One server's recent memory. */
export class GrowthHistory {
  #readings: Usage[] = [];
  #firstAtMs: number | undefined;

  constructor(private readonly limits: GrowthLimits) {}

  /** Whether it has been idle for a whole window, and grew in each third of it: one jump is a cache, not a leak. */
  add(usage: Usage): boolean {
    const { bytes, ratio, windowMs } = this.limits;
    this.#firstAtMs ??= usage.atMs;
    const last = this.#readings.at(-1);
    if (!last || usage.atMs - last.atMs >= windowMs / MAX_READINGS) this.#readings.push(usage);
    this.#readings = this.#readings.filter(({ atMs }) => usage.atMs - atMs <= windowMs);
    const readings = this.#readings;
    if (usage.atMs - this.#firstAtMs < windowMs || readings.length <= STAGES) return false;

    const marks = Array.from(
      { length: STAGES + 1 },
      (_, stage) => readings[Math.round((stage * (readings.length - 1)) / STAGES)]?.rssBytes ?? 0,
    );
    const [from = 0, to = 0] = [marks[0], marks[STAGES]];
    const isSteady = marks.slice(1).every((mark, i) => mark - (marks[i] ?? 0) >= (to - from) / (4 * STAGES));
    const isIdle = readings.reduce((total, { cpuPercent }) => total + cpuPercent, 0) / readings.length < IDLE_PERCENT;
    return isIdle && isSteady && to > from && to - from >= bytes && to >= from * ratio;
  }
}
