// Finds out whether a new server offers what the client was told by the old one.
import { createHash } from 'node:crypto';
import type { Json, Message } from './message.js';
import type { SeenList, SessionState } from './session-state.js';

/** Sends the server a request of our own. */
export type Ask = (method: string, params: Json, onReply?: (reply: Message) => void) => void;

const LIST_METHOD = /^(tools|prompts|resources)\/list$/;

/** Order does not count, since some servers list a hash map. Nor does a cursor, which may hold for one process only. */
function digestOf(kind: string, page: Json): string {
  const items = Array.isArray(page?.[kind]) ? page[kind].map((item: Json) => JSON.stringify(item)).sort() : [];
  return createHash('sha256')
    .update(`${items}${Boolean(page?.nextCursor)}`)
    .digest('base64');
}

/** Takes any result that the client gets. */
export function noteList({ lists }: SessionState, method: string, params: Json, result: Json): void {
  const kind = LIST_METHOD.exec(method)?.[1];
  if (!kind) return;
  if (!params?.cursor) {
    const _meta = params?._meta && { ...params._meta, progressToken: undefined };
    lists[kind] = { params: params && { ...params, _meta }, digests: [] };
  }
  const list = lists[kind];
  if (!list || (params?.cursor && params.cursor !== list.nextCursor)) return;
  list.digests.push(digestOf(kind, result));
  list.nextCursor = result?.nextCursor;
}

export function checkList({ lists }: SessionState, kind: string, ask: Ask, done: (isChanged: boolean) => void): void {
  const list = lists[kind] as SeenList;
  const check = (page: number, params: Json): void => {
    ask(`${kind}/list`, params, ({ result }) => {
      // The client has since seen the new server's own.
      if (lists[kind] !== list) return done(false);
      const isChanged = digestOf(kind, result) !== list.digests[page];
      if (isChanged) delete lists[kind];
      if (isChanged || page + 1 >= list.digests.length) done(isChanged);
      else check(page + 1, { ...list.params, cursor: result?.nextCursor });
    });
  };
  check(0, list.params);
}
