<script setup>
import { computed, onWatcherCleanup, ref, watch } from "vue";
import { money } from "../pricing.js";
import { useAccount } from "../store.js";

const account = useAccount();
const query = ref("");
const order = ref("title");
const onlySaved = ref(false);
const workshops = ref(null);

async function search() {
  const response = await fetch(`/api/workshops?q=${encodeURIComponent(query.value.trim())}`);
  workshops.value = await response.json();
}

watch(query, () => {
  const timer = setTimeout(search, 300);
  onWatcherCleanup(() => clearTimeout(timer));
});
search();

const shown = computed(() =>
  workshops.value
    .filter(({ slug }) => !onlySaved.value || account.saved.includes(slug))
    .toSorted((a, b) => (order.value === "price" ? a.price - b.price : a.title.localeCompare(b.title))),
);
</script>

<template>
  <h1>Workshops</h1>
  <div class="row">
    <input v-model="query" type="search" aria-label="Search workshops" placeholder="Title or craft" />
    <select v-model="order" aria-label="Sort by">
      <option value="title">A to Z</option>
      <option value="price">Cheapest first</option>
    </select>
    <label><input v-model="onlySaved" type="checkbox" /> Saved only</label>
  </div>
  <p v-if="!workshops">Loading…</p>
  <p v-else-if="shown.length === 0">No workshops found.</p>
  <ul v-else>
    <li v-for="workshop in shown" :key="workshop.slug">
      <h2>{{ workshop.title }}</h2>
      <div class="row">
        <span>{{ workshop.craft }}, {{ money(workshop.price) }}</span>
        <em v-if="workshop.places > 0 && workshop.places < 3">Only {{ workshop.places }} left</em>
        <button :aria-pressed="account.saved.includes(workshop.slug)" @click="account.toggleSaved(workshop.slug)">
          Save for later
        </button>
        <RouterLink v-if="workshop.places > 0" :to="`/book/${workshop.slug}`">Book</RouterLink>
        <span v-else>Sold out</span>
      </div>
    </li>
  </ul>
</template>
