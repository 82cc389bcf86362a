// For each fuzz target in this folder: the sources below src/native that it links, and valid inputs to start from.
const fields = (...texts) => Buffer.from(texts.map((text) => `${text}\0`).join(''));

function withPrefix(number, body) {
  const prefix = Buffer.alloc(4);
  prefix.writeUInt32LE(number);
  return Buffer.concat([prefix, body]);
}

const message = (...texts) => withPrefix(fields(...texts).length, fields(...texts));
const request = message(0, 'M=1', 'sh', '/', -1, -1, 41, 4500, 1, '--label=a', 2, 'sh', '-c', 1, 'A=b');

export const targets = {
  protocol: {
    sources: ['protocol/message.cc'],
    seeds: [request, Buffer.concat([request, message('signal', 15), message('members'), message('close')])],
  },
  stat: {
    sources: ['os/linux/stat.cc'],
    seeds: ['7 (a) b) Z 1 7 7 0 -1 4194560 90 0 0 0 1 2 0 0 20 0 1 0 4500 2600960 220 18446744073709551615 0\n'],
  },
  procargs: {
    sources: ['os/darwin/procargs.cc'],
    seeds: [withPrefix(2, fields('/bin/sh', '', '', 'sh', '-c', 'A=b', '', 'executable_path=/bin/sh'))],
  },
  container: {
    sources: ['container/run.cc', 'core/marker.cc'],
    seeds: [
      fields('docker', '--tls', '-H', 'a', 'container', 'run', '-it', '--rm=true', '-m', '1g', 'image', '-d'),
      fields('/bin/podman', 'run', '--detach=false', '--pids-limit', '-1', '--cpus=2', '--', 'image'),
    ],
  },
  containment: {
    sources: ['core/containment.cc', 'core/daemon_policy.cc'],
    seeds: [
      fields('--stdin-grace-ms=10', '--term-grace-ms=0', '--on-root-exit=keep', '--label=a', '--', 'sh', '--'),
      fields('--daemons=spare', '--isolation=default', '--share-terminal', '--tracker-only', '--', 'sh'),
      fields('--daemons=auto', '--spare=a', '--spare=b c', '--root-asked', '--', 'sh'),
      fields('--max-memory=2G', '--max-tasks=100', '--max-cpu=50', '--', 'sh'),
      fields('--isolation=namespace', '--daemons=kill', '--', 'sh'),
      fields('--idle-timeout=596h', '--on-server-exit=restart', '--node=/n', '--relay=/r', '--', 'sh'),
    ],
  },
};
