// Types for `window.reticle`. It exists in a tab that reticle drives and in a page that has loaded the SDK, and
// nowhere else, so call it as `window.reticle?.signal(…)`.

interface Reticle {
  /** Attach to the daemon that served the SDK. The script tag from `reticle init` has done so, and then this only sets options. */
  connect(options?: {
    /** The content of `~/.reticle/pairing-token`. */
    token?: string;
    /** Send the bodies of requests and responses to the daemon. Default: true. */
    captureNetworkBodies?: boolean;
    /** Connect from a host that is not local. The daemon needs its origin in `RETICLE_ALLOWED_ORIGINS`. */
    allowNonLocalhost?: boolean;
    /** More keys and field names whose values are secret. */
    redact?: { keys?: string[] };
  }): void;
  /** Show a store to `state` looks and predicates. Returns a function that withdraws it. */
  registerStore(
    name: string,
    store: { getState(): unknown } | { subscribe(listener: (state: any) => void): unknown } | (() => unknown),
  ): () => void;
  /** Announce an outcome, for `signal` predicates. */
  signal(name: string, data?: unknown): void;
  /** Keep the page from counting as settled until the work is done. */
  busy<T>(work: PromiseLike<T> | (() => T | PromiseLike<T>)): Promise<T>;
  /** Tell agents what the app offers, through `reticle_capabilities`. */
  registerCapabilities(offered: { testids?: string[]; signals?: string[]; stores?: string[]; flows?: unknown[] }): void;
}

declare var reticle: Reticle | undefined;
