// From `reticle init`: it lets the app connect to the reticle daemon in development. It holds no secret, so commit it.

const PORT = 4400;

/** A script that loads the SDK with this machine's pairing token. It is empty until a daemon has run here. */
export function reticleScript() {
  const [fs, os] = [process.getBuiltinModule("node:fs"), process.getBuiltinModule("node:os")];
  const file = `${process.env.RETICLE_HOME?.replace(/^~/, os.homedir()) || `${os.homedir()}/.reticle`}/pairing-token`;
  if (process.env.NODE_ENV === "production" || !fs.existsSync(file)) return "";
  const src = `http://127.0.0.1:${process.env.RETICLE_PORT || PORT}/reticle/sdk.js`;
  const token = fs.readFileSync(file, "utf8").trim();
  // A tab that reticle drives needs no SDK. Any other must have it before the app's first request.
  return `window.__reticle || document.write('<script src="${src}" data-token="${token}" crossorigin><\\/script>')`;
}

/** For Vite's dev server. A build does not run it. */
export const reticlePlugin = () => ({
  name: "reticle",
  apply: "serve",
  transformIndexHtml: () => [{ tag: "script", children: reticleScript(), injectTo: "head" }],
});
