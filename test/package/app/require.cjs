const { spawnContained } = require('spawn-contained');

const [command, ...args] = process.argv.slice(2);
spawnContained(command, args, { stdinGraceMs: 50, termGraceMs: 50 });
