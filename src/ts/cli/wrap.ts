import { parseArgs } from 'node:util';
import { plan } from '../configs/change.js';
import { install, installedWrapper } from '../configs/installation.js';
import { wrapStep } from '../configs/steps.js';
import { optionFlags } from '../configs/wrapping.js';
import { helpFor, SERVER_FLAGS, typesOf } from '../wrapper/run-flags.js';
import { changeConfigs } from './config-changes.js';
import { SELECTION_HELP, SELECTION_TYPES, select } from './config-flags.js';
import { shown } from './config-listing.js';

export const usage: string = `Usage: spawn-contained wrap [options] [file...]

Shows how it would put each stdio server in your harnesses' configs behind the
wrapper. A project's own file is changed only when it is named.

  --yes                     do it
${SELECTION_HELP}

The wrapper's options. An entry keeps those that it has and that are not given:
${helpFor(SERVER_FLAGS)}

Exits with 1 if a file or a server had to be skipped.`;

export async function main(args: string[]): Promise<number> {
  const options = { ...typesOf(SERVER_FLAGS), ...SELECTION_TYPES, yes: { type: 'boolean' } } as const;
  const parsed = parseArgs({ args, options, allowPositionals: true });
  const { yes, server: names } = parsed.values;
  const flags = optionFlags(parsed.values);
  const step = wrapStep(parsed.values);
  const plans = select(parsed).map((config) => plan(config, step));
  const needsCopy = plans.some(
    ({ file, entries }) => file.scope === 'user' && entries.some(({ kind }) => kind === 'stdio'),
  );
  if (yes && needsCopy && install(flags)) console.log(`Installed ${shown(installedWrapper())}\n`);
  return changeConfigs({ verb: 'wrap', step, plans, yes, names });
}
