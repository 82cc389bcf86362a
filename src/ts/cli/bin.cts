#!/usr/bin/env node
// Nothing here waits, so that `run` gets to replace this process before the event loop first turns. One turn would let
// Node swallow IPC messages that are meant for the command.
if (typeof process.getBuiltinModule === 'function') {
  (require('./main.js') as { start(args: string[]): void }).start(process.argv.slice(2));
} else {
  const needed = require('../../package.json').engines.node;
  console.error(`spawn-contained: this needs Node ${needed}, and ${process.execPath} is ${process.version}.`);
  process.exitCode = 2;
}
