import { Button, Container, Group, Modal, Tabs, Text, Title } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { useEffect, useState } from "react";
import Activity from "./Activity.jsx";
import ProductForm from "./ProductForm.jsx";
import Products from "./Products.jsx";
import Summary from "./Summary.jsx";
import { CASE_SIZE, request } from "./stock.js";

const BLANK = { name: "", category: null, price: "", stock: 0, tracked: true };

export default function App() {
  const [products, setProducts] = useState([]);
  const [syncedAt, setSyncedAt] = useState(null);
  const [editing, setEditing] = useState(null);
  const [removing, setRemoving] = useState(null);

  async function refresh() {
    setProducts(await request("GET", "/products"));
    setSyncedAt(new Date());
  }

  useEffect(() => {
    refresh();
  }, []);

  async function change(method, path, body, describe) {
    try {
      const product = await request(method, path, body);
      notifications.show({ color: "green", message: describe(product) });
      setEditing(null);
      setRemoving(null);
      await refresh();
    } catch (error) {
      notifications.show({ color: "red", title: "Not saved", message: error.message });
    }
  }

  const save = ({ id, ...fields }) =>
    id
      ? change("PUT", `/products/${id}`, fields, (p) => `Saved ${p.name}`)
      : change("POST", "/products", fields, (p) => `Added ${p.name} as ${p.id}`);
  const restock = ({ id }) =>
    change("POST", `/products/${id}/restock`, { amount: CASE_SIZE }, (p) => `${p.name}: ${p.stock} in stock`);
  const remove = ({ id }) => change("DELETE", `/products/${id}`, undefined, (p) => `Deleted ${p.name}`);

  return (
    <Container py="md">
      <Group justify="space-between" mb="md">
        <Title order={1}>Stockroom</Title>
        {syncedAt && <Text c="dimmed">Synced at {syncedAt.toLocaleTimeString("en-GB")}</Text>}
        <Button onClick={() => setEditing(BLANK)}>Add product</Button>
      </Group>
      <Tabs defaultValue="products" keepMounted={false}>
        <Tabs.List mb="md">
          <Tabs.Tab value="products">Products</Tabs.Tab>
          <Tabs.Tab value="summary">Summary</Tabs.Tab>
          <Tabs.Tab value="activity">Activity</Tabs.Tab>
        </Tabs.List>
        <Tabs.Panel value="products">
          <Products products={products} onEdit={setEditing} onRestock={restock} onRemove={setRemoving} />
        </Tabs.Panel>
        <Tabs.Panel value="summary">
          <Summary products={products} />
        </Tabs.Panel>
        <Tabs.Panel value="activity">
          <Activity syncedAt={syncedAt} />
        </Tabs.Panel>
      </Tabs>
      <Modal
        opened={editing !== null}
        onClose={() => setEditing(null)}
        title={editing?.id ? "Edit product" : "New product"}
        closeButtonProps={{ "aria-label": "Close" }}
      >
        {editing && <ProductForm product={editing} onSave={save} onCancel={() => setEditing(null)} />}
      </Modal>
      <Modal opened={removing !== null} onClose={() => setRemoving(null)} title="Delete product?">
        {removing?.stock > 0 && <Text>{removing.stock} in stock will be written off.</Text>}
        <Group justify="flex-end" mt="md">
          <Button variant="default" onClick={() => setRemoving(null)}>Keep</Button>
          <Button color="red" onClick={() => removing && remove(removing)}>Delete product</Button>
        </Group>
      </Modal>
    </Container>
  );
}
