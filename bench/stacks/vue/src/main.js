import { createPinia } from "pinia";
import { createApp } from "vue";
import { createRouter, createWebHistory } from "vue-router";
import App from "./App.vue";
import "./style.css";
import Workshops from "./views/Workshops.vue";

const router = createRouter({
  history: createWebHistory(),
  routes: [
    { path: "/", component: Workshops },
    { path: "/book/:slug", component: () => import("./views/Book.vue"), props: true },
    { path: "/bookings", component: () => import("./views/Bookings.vue") },
  ],
});

createApp(App).use(createPinia()).use(router).mount("#app");
