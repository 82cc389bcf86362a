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
 * Samples every contender once a round, starting each round with the next one, so that drift and noise hit all alike.
 * A tenth as many rounds come first, as a warm-up. Returns each contender's median.
 */
export async function interleave(rounds, contenders) {
  const names = Object.keys(contenders);
  const samples = Object.fromEntries(names.map((name) => [name, []]));
  const warmUp = Math.ceil(rounds / 10);
  for (let round = 0; round < warmUp + rounds; round++) {
    for (let turn = 0; turn < names.length; turn++) {
      const name = names[(round + turn) % names.length];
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
