import { defineStore } from "pinia";
import { computed, ref, watch } from "vue";
import { quote } from "./pricing.js";

function stored(key) {
  const list = ref(JSON.parse(localStorage.getItem(key)) ?? []);
  watch(list, (value) => localStorage.setItem(key, JSON.stringify(value)), { deep: true });
  return list;
}

export const useAccount = defineStore("account", () => {
  const saved = stored("saved");
  const bookings = stored("bookings");
  const spent = computed(() => bookings.value.reduce((sum, booking) => sum + quote(booking).total, 0));

  function toggleSaved(slug) {
    saved.value = saved.value.includes(slug) ? saved.value.filter((s) => s !== slug) : [...saved.value, slug];
  }

  async function book(details) {
    const response = await fetch("/api/bookings", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(details),
    });
    if (!response.ok) throw new Error("We could not take your booking. Try again.");
    bookings.value.push({ ...details, ...(await response.json()) });
  }

  function cancel(reference) {
    bookings.value = bookings.value.filter((booking) => booking.reference !== reference);
  }

  return { saved, bookings, spent, toggleSaved, book, cancel };
});
