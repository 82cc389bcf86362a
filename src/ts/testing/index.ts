export { type Ending, endings } from './endings.js';
export type { Command, Session, StartSession } from './fixtures/protocol.js';
export { type Shape, shapes } from './fixtures/shapes.js';
export { type HostileServer, type HostileServerOptions, hostileServer } from './hostile-server.js';
export type { LeakReport, RunHarnessOptions } from './options.js';
export { runHarness } from './run-harness.js';
