export { type Capabilities, type Capability, capabilities } from './capabilities.js';
export { type Command, containCommand } from './contain-command.js';
export { ContainedError, type ContainedErrorCode } from './errors.js';
export { Scope, type ScopeOptions } from './scope.js';
export { spawnContained } from './spawn.js';
export type {
  CloseReport,
  ContainedProcess,
  ContainedProcessByStdio,
  ContainmentOptions,
  Guarantee,
  OwnershipOptions,
  ProcessInfo,
  SpawnContainedOptions,
} from './types.js';
