// Runs one benchmark, in a process of its own so that no other's heap or compiled code affects it.
const [name] = process.argv.slice(2);
const benchmark = await import(`../${name}.js`);

if (benchmark.platforms?.includes(process.platform) === false) {
  console.log(`  skipped: it needs ${benchmark.platforms.join(' or ')}`);
} else {
  for (const { work, measured, bound, holds, detail } of await benchmark.default()) {
    const verdict = holds ? 'ok  ' : 'MISS';
    const limit = bound ? `at most ${bound}` : 'no bound';
    console.log(`  ${verdict} ${work.padEnd(46)} ${measured.padStart(9)}  ${limit.padEnd(15)} ${detail}`.trimEnd());
    if (!holds) process.exitCode = 1;
  }
}
