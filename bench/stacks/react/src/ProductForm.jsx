import { Button, Checkbox, Group, NumberInput, Select, Stack, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { CATEGORIES } from "./stock.js";

export default function ProductForm({ product, onSave, onCancel }) {
  const form = useForm({
    initialValues: product,
    validate: {
      name: (name) => {
        if (name.trim().length < 2) return "Enter a name";
        return name.length > 40 ? "Use 40 characters at most" : null;
      },
      category: (category) => (category ? null : "Pick a category"),
      price: (price) => (price > 0 ? null : "Price must be above zero"),
      stock: (stock) => (stock >= 0 ? null : "Stock cannot be negative"),
    },
    transformValues: (values) => ({
      ...values,
      name: values.name.trim(),
      price: Number(values.price),
      stock: Number(values.stock),
    }),
  });

  return (
    <form onSubmit={form.onSubmit(onSave)}>
      <Stack>
        <TextInput label="Name" data-autofocus {...form.getInputProps("name")} />
        <Select label="Category" data={CATEGORIES} {...form.getInputProps("category")} />
        <NumberInput label="Unit price" decimalScale={2} {...form.getInputProps("price")} />
        <NumberInput label="Units in stock" allowDecimal={false} {...form.getInputProps("stock")} />
        <Checkbox label="Warn when stock is low" {...form.getInputProps("tracked", { type: "checkbox" })} />
        <Group justify="flex-end">
          <Button variant="default" onClick={onCancel}>Cancel</Button>
          <Button type="submit" loading={form.submitting}>Save</Button>
        </Group>
      </Stack>
    </form>
  );
}
