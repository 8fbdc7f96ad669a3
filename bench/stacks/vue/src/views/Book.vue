<script setup>
import { computed, onMounted, reactive, ref } from "vue";
import { useRouter } from "vue-router";
import { KIT_PRICE, money, quote } from "../pricing.js";
import { useAccount } from "../store.js";

const STEPS = ["Places", "Your details", "Review"];
const SESSIONS = ["Morning", "Evening"];

const { slug } = defineProps({ slug: String });
const account = useAccount();
const router = useRouter();
const workshop = ref(null);
const step = ref(0);
const errors = ref([]);
const sending = ref(false);
const form = reactive({ session: "Morning", guests: 1, kit: false, name: "", email: "", agreed: false });
const price = computed(() => quote({ ...form, price: workshop.value.price }));

onMounted(async () => {
  const response = await fetch(`/api/workshops/${slug}`);
  if (response.ok) workshop.value = await response.json();
  else router.replace("/");
});

function problems() {
  const found = [];
  if (step.value === 0) {
    if (form.guests < 1) found.push("Book at least one place.");
    if (form.guests > workshop.value.places) found.push(`There are only ${workshop.value.places} places.`);
  } else if (step.value === 1) {
    if (!form.name) found.push("Tell us your name.");
    if (!/^\S+@\S+\.\S+$/.test(form.email)) found.push("Enter a valid email address.");
  } else if (!form.agreed) {
    found.push("Accept the studio rules to book.");
  }
  return found;
}

function back() {
  errors.value = [];
  step.value -= 1;
}

async function next() {
  errors.value = problems();
  if (errors.value.length > 0) return;
  if (step.value < STEPS.length - 1) {
    step.value += 1;
    return;
  }
  sending.value = true;
  try {
    await account.book({ ...workshop.value, ...form });
    router.push("/bookings");
  } catch (error) {
    errors.value = [error.message];
  } finally {
    sending.value = false;
  }
}
</script>

<template>
  <form v-if="workshop" novalidate @submit.prevent="next">
    <h1>Book {{ workshop.title }}</h1>
    <h2>Step {{ step + 1 }} of {{ STEPS.length }}: {{ STEPS[step] }}</h2>
    <template v-if="step === 0">
      <label v-for="session in SESSIONS" :key="session">
        <input v-model="form.session" type="radio" name="session" :value="session" /> {{ session }}
      </label>
      <label>Guests <input v-model.number="form.guests" type="number" /></label>
      <label><input v-model="form.kit" type="checkbox" /> Take-home kit, {{ money(KIT_PRICE) }} each</label>
    </template>
    <template v-else-if="step === 1">
      <label>Full name <input v-model.trim="form.name" autocomplete="name" /></label>
      <label>Email <input v-model.trim="form.email" type="email" /></label>
    </template>
    <template v-else>
      <p>{{ form.session }} session for {{ form.name }} ({{ form.email }})</p>
      <p>Places: {{ money(price.places) }}</p>
      <p v-if="form.kit">Kits: {{ money(price.kits) }}</p>
      <p v-if="price.discount > 0">Group discount: {{ money(price.discount) }}</p>
      <label><input v-model="form.agreed" type="checkbox" /> I accept the studio rules</label>
    </template>
    <p>Total {{ money(price.total) }}</p>
    <p v-for="error in errors" :key="error" role="alert" class="error">{{ error }}</p>
    <div class="row">
      <button type="button" :disabled="step === 0" @click="back">Back</button>
      <button :disabled="sending">{{ step === STEPS.length - 1 ? "Confirm booking" : "Continue" }}</button>
    </div>
  </form>
</template>
