export type { JSONRPCMessage } from '../connection/message.js';
export { DEFAULT_INHERITED_ENV_VARS, getDefaultEnvironment } from './environment.js';
export type { StdioServerParameters } from './parameters.js';
export { ContainedStdioClientTransport, ContainedStdioClientTransport as StdioClientTransport } from './transport.js';
