import { describe } from 'vitest';
import { testMatrix } from './matrix.js';

describe('spawnContained() leaves nothing', () => testMatrix('direct'));
