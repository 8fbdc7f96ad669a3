<script setup>
import { defineStore, storeToRefs } from "pinia";

const { count } = storeToRefs(defineStore("basket", { state: () => ({ count: 0 }) })());
</script>

<template>
  <p>
    <button @click="count++">Add to basket</button>
    <output id="count">{{ count + 1 }}</output>
  </p>
</template>
