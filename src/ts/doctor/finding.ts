export interface Finding {
  ok: boolean;
  detail: string;
  /** For a trial that ends a harness or a session. */
  count?: { started: number; survivors: number };
}
