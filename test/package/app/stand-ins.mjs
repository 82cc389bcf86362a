import { once } from 'node:events';
import { promisify } from 'node:util';
import { exec, fork } from 'spawn-contained/child_process';

const ask = async () => (await once(fork('unused', { execArgv: ['-e', 'process.send(7)'] }), 'message'))[0];
console.log(JSON.stringify([(await promisify(exec)('echo a')).stdout, await ask().catch(({ code }) => code)]));
