// Loaded into every server and build: `next dev` otherwise asks npm whether it is up to date.
const realFetch = globalThis.fetch;

globalThis.fetch = async (input, init) => {
  const { hostname } = new URL(input.url ?? input);
  if (!["", "127.0.0.1", "localhost", "[::1]"].includes(hostname)) {
    throw new TypeError(`fetch failed: ${hostname} is not on this machine`);
  }
  return realFetch(input, init);
};
