"use client";

import { create } from "zustand";

const useBasket = create(() => ({ count: 0 }));
globalThis.reticle?.registerStore("basket", useBasket);

export default function Basket() {
  const { count } = useBasket();
  return (
    <p>
      <button onClick={() => useBasket.setState({ count: count + 1 })}>Add to basket</button>
      <output id="count">{count + 1}</output>
    </p>
  );
}
