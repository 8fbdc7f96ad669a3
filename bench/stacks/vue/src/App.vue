<script setup>
import { onUnmounted, ref } from "vue";
import { useAccount } from "./store.js";

const account = useAccount();
const now = ref(new Date());
const ticker = setInterval(() => (now.value = new Date()), 1000);
onUnmounted(() => clearInterval(ticker));
</script>

<template>
  <nav aria-label="Main">
    <strong>Makers Yard</strong>
    <RouterLink to="/">Workshops</RouterLink>
    <RouterLink to="/bookings">My bookings ({{ account.bookings.length }})</RouterLink>
    <span>Studio time {{ now.toLocaleTimeString("en-GB") }}</span>
  </nav>
  <main>
    <RouterView />
  </main>
</template>
