import { capabilities } from 'spawn-contained';
import { describe } from 'vitest';
import { linux } from '../support/index.js';
import { testMatrix } from './matrix.js';

const available = linux && capabilities().guarantees.kernel.available;

describe.runIf(available)("isolation: 'namespace' leaves nothing", () => testMatrix('namespace'));
