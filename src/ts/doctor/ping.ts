export const PING: string = `${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' })}\n`;
