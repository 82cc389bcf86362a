import { once } from 'node:events';
import { promisify } from 'node:util';
import { exec, execSync, fork } from 'spawn-contained/child_process';

const ask = async () => (await once(fork('unused', { execArgv: ['-e', 'process.send(7)'] }), 'message'))[0];
const echoes = [(await promisify(exec)('echo a')).stdout, execSync('echo b', { encoding: 'utf8' })];
console.log(JSON.stringify([...echoes, await ask().catch(({ code }) => code)]));
