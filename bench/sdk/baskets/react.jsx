import { configureStore } from "@reduxjs/toolkit";
import { QueryClient, QueryClientProvider, useQuery } from "@tanstack/react-query";
import { Provider, useDispatch, useSelector } from "react-redux";

const basket = (state = { count: 0 }, { type }) => (type === "add" ? { count: state.count + 1 } : state);
const store = configureStore({ reducer: { basket } });
const client = new QueryClient();

function Counter() {
  const [count, dispatch] = [useSelector((state) => state.basket.count), useDispatch()];
  useQuery({ queryKey: ["offers"], queryFn: () => ["spring"] });
  return (
    <p>
      <button onClick={() => dispatch({ type: "add" })}>Add to basket</button>
      <output id="count">{count + 1}</output>
    </p>
  );
}

export default function Basket() {
  return (
    <Provider store={store}>
      <QueryClientProvider client={client}>
        <Counter />
      </QueryClientProvider>
    </Provider>
  );
}
