// Reticle's loader for deployed builds. Without a ticket signed by your key, it does nothing and requests nothing.

const decode = (text) => Uint8Array.from(atob(text.replace(/-/g, "+").replace(/_/g, "/")), (each) => each.charCodeAt(0));

function takeTicket() {
  const [, before, ticket, after] = /^([^#]*?[?&])reticle_activate=([^&#]*)&?(.*)$/.exec(location.href) ?? [];
  if (before) return [ticket, (/^[^#]/.test(after) ? before : before.slice(0, -1)) + after];
  try {
    const kept = sessionStorage.getItem("reticle:ticket"); // The SDK leaves it for the tab's next document.
    if (kept) sessionStorage.removeItem("reticle:ticket");
    return [kept];
  } catch {
    return [];
  }
}

/** Resolves to `window.reticle` once a valid ticket has loaded it, else to undefined. It never rejects. */
export async function activate({ publicKey, captureNetworkBodies = true }) {
  const [ticket, cleanUrl] = typeof document === "undefined" ? [] : takeTicket();
  if (ticket == null) return undefined;
  try {
    if (!isSecureContext) throw new Error("the page needs https");
    const [payload, signature = ""] = ticket.split(".");
    const key = await crypto.subtle.importKey("raw", decode(publicKey), "Ed25519", false, ["verify"]);
    if (!(await crypto.subtle.verify("Ed25519", key, decode(signature), new TextEncoder().encode(payload)))) {
      throw new Error("wrong signature");
    }
    const { v, origin, bridge, exp } = JSON.parse(new TextDecoder().decode(decode(payload)));
    if (v !== 1) throw new Error("unknown version");
    if (!(exp > Date.now())) throw new Error("expired");
    if (origin !== location.origin) throw new Error("for another origin");
    if (!/^wss:\/\/|^ws:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?\//.test(bridge)) throw new Error("insecure bridge");
    if (cleanUrl) history.replaceState(history.state, "", cleanUrl);
    await new Promise((onload, reject) => {
      const src = `http${bridge.slice(2)}/sdk.js`;
      const onerror = () => reject(new Error(`cannot load ${src}`));
      const script = Object.assign(document.createElement("script"), { src, crossOrigin: "", onload, onerror });
      Object.assign(script.dataset, { ticket, captureNetworkBodies });
      document.head.append(script);
    });
    return window.reticle;
  } catch (error) {
    console.warn(`[reticle] the ticket was not used: ${error.message}`);
    return undefined;
  }
}
