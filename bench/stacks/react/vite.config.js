import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";
import { api } from "./server/api.js";

const mount = (server) => void server.middlewares.use("/api", api);

export default defineConfig({
  plugins: [react(), { name: "api", configureServer: mount, configurePreviewServer: mount }],
});
