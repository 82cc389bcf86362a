import { createRequire } from 'node:module';
import { release, type, version } from 'node:os';
import { parseArgs } from 'node:util';
import { type Capabilities, capabilities } from '../backend/capabilities.js';
import { printable } from '../core/printable.js';
import type { Guarantee } from '../core/reports.js';
import { attempt } from '../doctor/attempt.js';
import type { Finding } from '../doctor/finding.js';
import { type LimitOffer, probeLimits } from '../doctor/limits.js';
import { TRIALS, type TrialName } from '../doctor/trials.js';
import { numberFlag } from '../wrapper/number-flags.js';

export const usage: string = `Usage: spawn-contained doctor [options]

Names this system, and says which guarantee it gives and which limits it can
enforce. Then it tries crashes and closes with real processes. Paste the result
into a bug report.

  --timeout-ms <n>  how long each trial may take (30000)
  --json            print the result as JSON

Exits with 0 if every trial passed, 1 if not, and 2 if it could not run.`;

interface Result extends Finding {
  name: TrialName;
  durationMs: number;
}

function describeSystem(): Record<'package' | 'runtime' | 'os' | 'platform' | 'arch', string> {
  const runtime = ['bun', 'deno', 'electron'].find((name) => process.versions[name]) ?? 'node';
  return {
    package: createRequire(import.meta.url)('../../package.json').version,
    runtime: `${runtime} ${process.versions[runtime]}`,
    os: `${type()} ${release()} (${version()})`,
    platform: process.platform,
    arch: process.arch,
  };
}

function describeOffers({ guarantee, guarantees }: Capabilities): string {
  const offers = Object.entries(guarantees).map(
    ([name, { available, reason }]) => `  ${name.padEnd(9)}${available ? 'yes' : 'no '}  ${printable(reason)}`,
  );
  return [`Guarantee on ${process.platform}-${process.arch}: ${guarantee ?? 'none'}`, ...offers].join('\n');
}

function describeLimits(limits: Record<string, LimitOffer>): string {
  const offers = Object.entries(limits).map(
    ([name, { enforcement, reason }]) => `  ${name.padEnd(9)}${(enforcement ?? 'no').padEnd(9)}${printable(reason)}`,
  );
  return ['Limits', ...offers].join('\n');
}

function trialsFor({ guarantee, guarantees }: Capabilities): TrialName[] {
  if (guarantee === null) return [];
  const hasNamespaces = guarantee !== 'kernel' && guarantees.kernel.available;
  return (Object.keys(TRIALS) as TrialName[]).filter((name) => name !== 'namespace' || hasNamespaces);
}

function crashTests(results: Result[], usual: Guarantee | null): object[] {
  const guarantees: Partial<Record<TrialName, Guarantee | null>> = { control: null, crash: usual, namespace: 'kernel' };
  return results.flatMap(({ name, count }) =>
    count && name in guarantees ? [{ guarantee: guarantees[name], ...count }] : [],
  );
}

export async function main(args: string[]): Promise<number> {
  const { values } = parseArgs({ args, options: { json: { type: 'boolean' }, 'timeout-ms': { type: 'string' } } });
  const timeoutMs = Math.ceil(numberFlag('timeout-ms', values['timeout-ms'], 1) ?? 30_000);
  const say = (text: string): void => (values.json ? undefined : console.log(text));

  const system = describeSystem();
  say(`spawn-contained ${system.package}, ${system.runtime}\n${printable(system.os)}\n`);
  const offered = capabilities();
  say(`${describeOffers(offered)}\n`);
  const limits = offered.guarantee === null ? {} : await probeLimits();
  if (offered.guarantee !== null) say(`${describeLimits(limits)}\n`);

  const results: Result[] = [];
  for (const name of trialsFor(offered)) {
    const began = performance.now();
    const finding = await attempt(name, timeoutMs);
    results.push({ name, ...finding, durationMs: Math.round(performance.now() - began) });
    say(`  ${finding.ok ? 'ok  ' : 'FAIL'}  ${TRIALS[name].title.padEnd(32)}${printable(finding.detail)}`);
  }

  const ok = results.length > 0 && results.every((result) => result.ok);
  say(`${results.length > 0 ? '\n' : ''}Containment ${ok ? 'works' : 'does not work'} here.`);
  if (values.json) {
    const trials = results.map(({ count, ...trial }) => trial);
    const report = {
      schemaVersion: 1,
      ok,
      system,
      ...offered,
      limits,
      crashTests: crashTests(results, offered.guarantee),
      trials,
    };
    console.log(JSON.stringify(report, null, 2));
  }
  if (results[0]?.ok === false) return 2; // The control: no trial can be run here.
  return ok ? 0 : 1;
}
