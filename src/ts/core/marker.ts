// Reads the variable that src/native/core/marker.h describes.

export const MARKER_NAME = 'SPAWN_CONTAINED';
/** A guarded server's children inherit this, so that a helper is found even after its parent has gone. */
export const GUARD_MARKER_NAME = 'SPAWN_CONTAINED_GUARD';

export interface Marker {
  /** The whole `NAME=value` pair. */
  pair: string;
  tree: string;
  /** Where the root started: see `read_resource_group` in src/native/core/process.h. Not every marker says. */
  resourceGroup: string | undefined;
  owner: { pid: number; start: string };
  pidNamespace: string;
  daemons: 'auto' | 'kill' | 'spare';
  spare: string[];
  /** The root started with `SPAWN_CONTAINED_SPARE=1`, so that no member can ask with it. */
  rootAsked: boolean;
  label: string;
}

const FORMAT = /^[12]:([^:]+):([1-9]\d{0,9}):(\d+):(\d+):(auto|kill|spare)(-asked)?((?:\/[^/\\:]+)*):(.*)$/s;

/** Nothing for a damaged value, or one in a later format. */
export function parseMarker(value: string | undefined): Marker | undefined {
  const match = FORMAT.exec(value ?? '');
  if (!match) return undefined;
  const [, tree = '', pid, start = '', pidNamespace = '', daemons, asked, names = '', label = ''] = match;
  return {
    pair: `${MARKER_NAME}=${value}`,
    tree,
    resourceGroup: /@(\d+)$/.exec(tree)?.[1],
    owner: { pid: Number(pid), start },
    pidNamespace,
    daemons: daemons as Marker['daemons'],
    spare: names.split('/').slice(1),
    rootAsked: asked !== undefined,
    label,
  };
}

/** The marker in an environment of `NAME=value` pairs. */
export function markerIn(pairs: readonly string[]): Marker | undefined {
  return parseMarker(pairs.find((pair) => pair.startsWith(`${MARKER_NAME}=`))?.slice(MARKER_NAME.length + 1));
}
