import vue from "@vitejs/plugin-vue";
import { defineConfig } from "vite";
import { api } from "./server/api.js";

const mount = (server) => void server.middlewares.use("/api", api);

export default defineConfig({
  plugins: [vue(), { name: "api", configureServer: mount, configurePreviewServer: mount }],
});
