export { type Ending, endings } from './endings.js';
export { type HostileServer, type HostileServerOptions, hostileServer } from './hostile-server.js';
export { runHarness } from './run-harness.js';
export { type Shape, shapes } from './shapes.js';
export type { Command, LeakReport, RunHarnessOptions, Session, StartSession } from './types.js';
