// npm run bench:windows: runs the benchmark of Windows under Wine.
import { main } from './toolchain.js';
import { withProject } from './wine/project.js';
import { runInWine } from './wine/wine.js';

await main(() =>
  withProject(async (project) => {
    process.exitCode = await runInWine(['C:\\node\\node.exe', 'bench/index.js', 'windows'], project);
  }),
);
