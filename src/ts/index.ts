export { type Capabilities, type Capability, capabilities } from './backend/capabilities.js';
export type { StdinOptions } from './core/command-options.js';
export type { ContainmentOptions } from './core/containment.js';
export { ContainedError, type ContainedErrorCode } from './core/errors.js';
export type { TreeLimits } from './core/limits.js';
export type { CloseReport, EndedProcess, Guarantee, ProcessInfo, SparedProcess, SpareReason } from './core/reports.js';
export type { SleepOptions } from './core/sleep-options.js';
export { type Command, containCommand } from './spawn/contain-command.js';
export { Scope, type ScopeOptions } from './spawn/scope.js';
export { spawnContained } from './spawn/spawn.js';
export type {
  CloseOptions,
  ContainedProcess,
  ContainedProcessByStdio,
  OwnershipOptions,
  SpawnContainedOptions,
} from './spawn/types.js';
