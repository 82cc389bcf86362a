import { describe } from 'vitest';
import { testMatrix } from './matrix.js';

describe('containCommand() with child_process leaves nothing', () => testMatrix('wrapper'));
