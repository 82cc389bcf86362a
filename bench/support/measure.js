export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

/** How many milliseconds `work` takes. */
export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/**
 * Samples every contender once a round, in a new order each time, so that drift and what the last sample left behind hit all alike.
 * A tenth as many rounds come first, as a warm-up. Returns each contender's median.
 */
export async function interleave(rounds, contenders) {
  const names = Object.keys(contenders);
  const samples = Object.fromEntries(names.map((name) => [name, []]));
  const warmUp = Math.ceil(rounds / 10);
  for (let round = 0; round < warmUp + rounds; round++) {
    const waiting = [...names];
    while (waiting.length > 0) {
      const [name] = waiting.splice(Math.floor(Math.random() * waiting.length), 1);
      const sample = await contenders[name]();
      if (round >= warmUp) samples[name].push(sample);
    }
  }
  return Object.fromEntries(names.map((name) => [name, median(samples[name])]));
}

const figure = (value) => String(Number(value.toPrecision(3)));

/** A result that is judged against a peer's, or without `atMost` only shown beside it. */
export function ratio({ work, peer, ours, theirs, atMost, unit = 'ms' }) {
  return {
    work,
    measured: `${figure(ours / theirs)}x`,
    bound: atMost && `${atMost}x`,
    holds: !atMost || ours / theirs <= atMost,
    detail: `${figure(ours)} ${unit}; ${peer}: ${figure(theirs)} ${unit}`,
  };
}

/** A result that is judged by itself, or without `atMost` only shown. */
export function amount({ work, value, atMost, unit = '', detail = '' }) {
  const withUnit = (number) => `${figure(number)} ${unit}`.trim();
  return {
    work,
    measured: withUnit(value),
    bound: atMost === undefined ? '' : withUnit(atMost),
    holds: atMost === undefined || value <= atMost,
    detail,
  };
}
