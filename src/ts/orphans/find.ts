import { findContainers } from './containers.js';
import { measureCpu } from './cpu.js';
import { checkPids, look, select, toReport } from './look.js';
import type { FindOptions, ServerReport } from './types.js';

/** The stdio MCP servers and contained trees on this machine, as `spawn-contained ps --json` prints them. */
export async function findServers(options: FindOptions = {}): Promise<ServerReport> {
  const pids = checkPids(options.pids);
  const found = select(look(options.all), pids);
  const [containers] = await Promise.all([findContainers(pids), measureCpu(found)]);
  return toReport(found, containers);
}
