#!/usr/bin/env node
// CommonJS, so that `run` gets to replace this process before the event loop first turns. One turn would let Node
// swallow IPC messages that are meant for the command.
(require('./main.js') as { start(args: string[]): void }).start(process.argv.slice(2));
