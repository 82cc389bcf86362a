export { findServers } from './find.js';
export { reapOrphans } from './reap.js';
export type {
  Container,
  FindOptions,
  ReapedContainer,
  ReapedServer,
  ReapOptions,
  ReapReport,
  Server,
  ServerReport,
  ServerStatus,
  ServerWarning,
  WatchOptions,
} from './types.js';
export { watchServers } from './watch.js';
