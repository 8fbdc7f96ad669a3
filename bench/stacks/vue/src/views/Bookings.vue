<script setup>
import { ref } from "vue";
import { money, quote } from "../pricing.js";
import { useAccount } from "../store.js";

const account = useAccount();
const notice = ref("");

function cancel(booking) {
  if (!confirm(`Cancel ${booking.title}?`)) return;
  account.cancel(booking.reference);
  notice.value = `Cancelled: ${money(quote(booking).total)} is off your bill.`;
}
</script>

<template>
  <h1>My bookings</h1>
  <p role="status">{{ notice }}</p>
  <p v-if="account.bookings.length === 0">You have no bookings yet.</p>
  <template v-else>
    <ul>
      <li v-for="booking in account.bookings" :key="booking.reference">
        <h2>{{ booking.title }}</h2>
        <p>Reference {{ booking.reference }}, booked {{ new Date(booking.bookedAt).toLocaleString("en-GB") }}</p>
        <div class="row">
          <span>{{ booking.session }}, {{ booking.guests }} {{ booking.guests === 1 ? "guest" : "guests" }}</span>
          <button :disabled="booking.guests >= booking.places" @click="booking.guests += 1">Add a guest</button>
          <button :disabled="booking.guests <= 1" @click="booking.guests -= 1">Remove a guest</button>
          <button @click="cancel(booking)">Cancel booking</button>
        </div>
      </li>
    </ul>
    <p>To pay at the studio: {{ money(account.spent) }}</p>
  </template>
</template>
